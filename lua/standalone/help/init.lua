-- help(subject): the text that describes a class, an object of one, a function or a package, or one named by a string.

local entries = require 'standalone.help.entries'

local function isPackage(name, members)
   return type(members) == 'table' and members ~= _G and name:find '^[%a_][%w_]*$'
end

local function keyOf(members, value)
   local found
   for key, member in pairs(members) do
      if rawequal(member, value) and type(key) == 'string' and not (found and found < key) then found = key end
   end
   return found
end

-- The name under which a function or a package has been loaded.
local function nameOf(value)
   for name, members in require('pl.tablex').sort(package.loaded) do
      if isPackage(name, members) then
         if rawequal(members, value) then return name end
         local key = keyOf(members, value)
         if key then return name .. '.' .. key end
      end
   end
   for name, class in pairs(debug.getregistry()) do
      local key = torch.getmetatable(name) and keyOf(class, value)
      if key then return name .. ':' .. key end
   end
   return keyOf(_G, value)
end

local function lookUp(name)
   local value = _G
   for key in name:gmatch '[^.:]+' do value = type(value) == 'table' and value[key] or nil end
   return value
end

local function addSignatures(lines, entry, name)
   for _, form in ipairs(entry.forms) do lines[#lines + 1] = ('%s(%s)'):format(name, form) end
end

return function(subject)
   local kind = type(subject)
   if kind == 'nil' or kind == 'number' or kind == 'boolean' then
      return 'help(nn.Linear), help(torch.cat) or help(optim) describes that class, function or package.'
   end
   local name = kind == 'string' and subject or torch.typename(subject) or nameOf(subject)
   if kind == 'string' or torch.typename(subject) then subject = lookUp(name) or package.loaded[name] end
   local entry, lines = entries.of(name or 'function', subject), {}
   if entry then
      addSignatures(lines, entry, entry.name)
      lines[#lines + 1] = entry.text ~= '' and entry.text or nil
      for _, method in ipairs(entry.methods or {}) do addSignatures(lines, method, '  ' .. method.name:match ':.*') end
      lines[#lines + 1] = entry.parent and ('It also has the methods of %s.'):format(entry.parent)
   elseif name and type(subject) == 'table' then
      for _, member in ipairs(entries.ofPackage(name, subject)) do addSignatures(lines, member, member.name) end
   end
   if #lines == 0 then return ('There is no help on %s. Has its package been loaded?'):format(name or 'this value') end
   return table.concat(lines, '\n')
end
