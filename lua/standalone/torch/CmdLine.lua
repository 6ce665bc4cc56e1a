-- torch.CmdLine: command-line options, their help text, and a log of what the program prints.

local CmdLine = torch.class 'torch.CmdLine'

function CmdLine:__init(argseparator, keyseparator)
   self.argseparator, self.keyseparator = argseparator or ',', keyseparator or '='
   self.options, self.arguments, self.helplines = {}, {}, {}
   self.silentio = false
end

local function fieldName(key)
   return (key:gsub('^%-+', ''))
end

function CmdLine:text(text)
   table.insert(self.helplines, text or '')
end

function CmdLine:argument(key, help, kind)
   table.insert(self.arguments, {key = key, help = help, type = kind})
   table.insert(self.helplines, self.arguments[#self.arguments])
end

function CmdLine:option(key, default, help, kind)
   if default == nil then error(('CmdLine: %s needs a default'):format(key), 2) end
   if kind and kind ~= type(default) then error(('CmdLine: the default of %s is no %s'):format(key, kind), 2) end
   self.options[key] = {key = key, default = default, help = help, type = type(default)}
   table.insert(self.helplines, self.options[key])
end

function CmdLine:default()
   local values = {}
   for key, option in pairs(self.options) do values[fieldName(key)] = option.default end
   return values
end

local function label(entry)
   return entry.default == nil and '<' .. fieldName(entry.key) .. '>' or entry.key
end

function CmdLine:help(arguments)
   local usage, width = {'Usage:', arguments and arguments[0]}, 0
   usage[#usage + 1] = '[options]'
   for _, argument in ipairs(self.arguments) do usage[#usage + 1] = label(argument) end
   io.write(table.concat(usage, ' '), '\n')

   for _, entry in ipairs(self.helplines) do
      if type(entry) == 'table' then width = math.max(width, #label(entry)) end
   end
   for _, entry in ipairs(self.helplines) do
      if type(entry) == 'table' then
         io.write('  ', label(entry), (' '):rep(width - #label(entry)), entry.help and ' ' .. entry.help or '')
         if entry.default ~= nil then io.write(' [', tostring(entry.default), ']') end
      else
         io.write(entry)
      end
      io.write '\n'
   end
end

-- A command line that cannot be used ends the command, as scripts expect.
function CmdLine:error(message)
   io.stderr:write(message, '\n\n')
   self:help(self.given)
   os.exit(1)
end

local function convert(self, entry, text, role)
   if entry.type == 'number' then
      return tonumber(text) or self:error(("the %s %s takes a number, not '%s'"):format(role, entry.key, text))
   end
   if entry.type and entry.type ~= 'string' then
      self:error(('%s %s has a type, %s, that cannot be given on the command line'):format(role, entry.key, entry.type))
   end
   return text
end

function CmdLine:parse(arguments)
   arguments = arguments or arg
   self.given = arguments
   local values, positional, i = self:default(), 0, 1
   while i <= #arguments do
      local word = arguments[i]
      local option = self.options[word]
      if word == '-h' or word == '-help' or word == '--help' then
         self:help(arguments)
         os.exit(0)
      elseif option and option.type == 'boolean' then
         values[fieldName(word)] = not option.default
      elseif option then
         i = i + 1
         if arguments[i] == nil then self:error(word .. ' needs a value after it') end
         values[fieldName(word)] = convert(self, option, arguments[i], 'option')
      else
         positional = positional + 1
         local argument = self.arguments[positional] or self:error('unknown option, or one argument too many: ' .. word)
         values[fieldName(argument.key)] = convert(self, argument, word, 'argument')
      end
      i = i + 1
   end
   local missing = self.arguments[positional + 1]
   if missing then self:error(label(missing) .. ' must be given') end
   return values
end

-- A name for a run: the prefix, the arguments in order, and the options that differ from their defaults, sorted.
function CmdLine:string(prefix, values, ignored)
   local function describe(entries)
      local settings = {}
      for _, entry in pairs(entries) do
         local name = fieldName(entry.key)
         local value = values[name]
         if value ~= nil and value ~= entry.default and not (ignored and ignored[name]) then
            if type(value) == 'boolean' then value = value and 't' or 'f' end
            settings[#settings + 1] = name .. self.keyseparator .. tostring(value)
         end
      end
      return settings
   end
   local parts, options = describe(self.arguments), describe(self.options)
   table.sort(options)
   table.insert(parts, 1, prefix)
   for _, setting in ipairs(options) do parts[#parts + 1] = setting end
   return table.concat(parts, self.argseparator)
end

function CmdLine:silent()
   self.silentio = true
end

function CmdLine:addTime(name, format)
   self.timeFormat, self.timeName = format or '%F %T', name and '[' .. name .. ']' or ''
end

-- From here on `print` also writes to the log.
function CmdLine:log(file, values)
   local log = io.type(file) == 'file' and file or assert(io.open(file, 'w'))
   local printToScreen = print
   function print(...) -- luacheck: globals print
      if not self.silentio then printToScreen(...) end
      local words = {}
      for i = 1, select('#', ...) do words[i] = tostring((select(i, ...))) end
      if self.timeFormat then log:write(os.date(self.timeFormat), self.timeName, ': ') end
      log:write(table.concat(words, '\t'), '\n')
      log:flush()
   end
   print('[program started on ' .. os.date() .. ']')
   print '[command line arguments]'
   for name, value in pairs(values or {}) do print(name, value) end
   print '[----------------------]'
end
