-- Describes loaded classes and functions, from their source. An entry is {name, forms, text}, where each form is one
-- list of arguments. A class's entry also has its `parent`, and the entries of its own `methods`.

local comments = require 'standalone.help.comments'
local listed = require 'standalone.help.forms'
local native = require 'cltorch_native'
local tablex = require 'pl.tablex'

local entries = {}

local METHODS, FUNCTIONS, STORAGE, MODULE, RANDOM = native.signatures()

-- The forms that are listed, or that the native library has, for a name such as 'torch.add' or 'torch.FloatTensor:add'.
local function knownForms(name)
   local owner, key = name:match '^(.*[.:])([%w_]+)$'
   if not owner then return nil end
   local form = owner == 'torch.' and listed.torch[key] or owner:find 'Tensor:$' and listed.tensor[key]
   if form then return {form} end
   if owner == 'torch.' then return FUNCTIONS[key] end
   if owner == 'cltorch.' then return MODULE[key] end
   local forms
   if owner:find 'Tensor:$' then forms = METHODS[key] or RANDOM[key] end
   if owner:find 'Storage:$' then forms = STORAGE[key] end
   if not forms or key == 'new' then return forms end
   -- The first argument is the object itself, except for a constructor.
   return tablex.imap(function(own) return (own:gsub('^[^,]*,? ?', '')) end, forms)
end

local function parameters(action, isMethod)
   local info, names = debug.getinfo(action, 'u'), {}
   for position = 1, info.nparams do names[position] = debug.getlocal(action, position) end
   if isMethod then table.remove(names, 1) end
   names[#names + 1] = info.isvararg and '...' or nil
   return table.concat(names, ', ')
end

local function ofFunction(name, action)
   local info = debug.getinfo(action, 'S')
   local text, forms = comments.above(info.source, info.linedefined)
   -- A function that is a whole module, such as optim.adam, is described at the top of its file.
   local file = package.loaded[name] == action and package.searchpath('standalone.' .. name, package.path)
   if file then text, forms = comments.header('@' .. file) end
   if #forms == 0 then
      local own = parameters(action, name:find ':')
      local isWrapper = info.what == 'C' or own:find '%.%.%.$'
      forms = isWrapper and knownForms(name) or {own}
   end
   return {name = name, forms = forms, text = text}
end

local function isPublic(key)
   return type(key) == 'string' and not key:find '^_' and not key:find '_$'
end

local function sorted(members)
   return tablex.sort(members, function(a, b) return tostring(a) < tostring(b) end)
end

local function ofClass(name, class)
   local definition, parent = torch._definitions[name], getmetatable(class)
   local entry = {name = name, forms = {''}, text = '', methods = {}, parent = parent and parent.__typename}
   if class.__init then entry.forms = ofFunction(name .. ':__init', class.__init).forms end
   if not definition then entry.forms = knownForms(name .. ':new') or entry.forms end
   if definition and paths.basename(definition.source, 'lua') == name:match '[^.]*$' then
      local text, forms = comments.header(definition.source)
      entry.text, entry.forms = text, #forms > 0 and forms or entry.forms
   end
   for key, method in sorted(class) do
      local isNew = isPublic(key) and key ~= 'new' and not (parent and parent[key])
      if isNew and type(method) == 'function' then
         table.insert(entry.methods, ofFunction(name .. ':' .. key, method))
      end
   end
   return entry
end

--- The entry of a function or a class that has this name, or nil for any other value.
function entries.of(name, value)
   if type(value) == 'function' then return ofFunction(name, value) end
   local class = type(value) == 'table' and torch.getmetatable(torch.typename(value) or value.__typename)
   return class and ofClass(class.__typename, class) or nil
end

--- The entries of a package's public members, in the order of their names.
function entries.ofPackage(name, members)
   local list = {}
   for key, value in sorted(members) do
      local entry = isPublic(key) and entries.of(name .. '.' .. key, value)
      -- torch.Tensor and the like are second names.
      if entry and entry.name == name .. '.' .. key then list[#list + 1] = entry end
   end
   return list
end

return entries
