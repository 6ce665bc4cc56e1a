-- xlua.OptionParser: command lines in the style of Python's optparse.
--
-- An option is its flags and some fields: {'-f', '--file', action = 'store', dest = 'file', default =, req =, help =}.
-- The other actions are 'store_true' and 'store_false'.

local Parser = {}
Parser.__index = Parser

local function takesValue(option) return option.action ~= 'store_true' and option.action ~= 'store_false' end
local function destination(option) return option.dest or option[#option]:match '^%-*(.*)' end

function Parser:option(option)
   table.insert(self.option_descriptions, option)
   for _, flag in ipairs(option) do self.option_of[flag] = option end
end

function Parser:flags(option)
   local texts = {}
   for i, flag in ipairs(option) do
      local separator = #flag == 2 and ' ' or '='
      texts[i] = takesValue(option) and flag .. separator .. destination(option):upper() or flag
   end
   return table.concat(texts, ', ')
end

function Parser:help()
   io.write('Usage: ', self.usage:gsub('%%prog', function() return arg and arg[0] or 'th' end) .. '\n\nOptions:\n')
   for _, option in ipairs(self.option_descriptions) do
      local note = option.req and ' (required)' or option.default ~= nil and (' [%s]'):format(tostring(option.default))
      io.write(('  %-28s %s%s\n'):format(self:flags(option), option.help or '', note or ''))
   end
end

-- th ends with status 1 after an error, and prints nothing for one that has no message.
function Parser:fail(message)
   self:help()
   error(message, 0)
end

-- Gives the options by destination, and the list of the other words.
function Parser:parse(options)
   options = options or {}
   local words, i = {}, 1
   while arg[i] do
      local flag, value = arg[i]:match '^(%-%-[^=]+)=(.*)'
      flag = flag or arg[i]
      local option = self.option_of[flag]
      if not option and flag:find '^%-.' then self:fail('unknown option ' .. flag) end
      if not option then
         words[#words + 1] = flag
      elseif takesValue(option) then
         if not value then value, i = arg[i + 1], i + 1 end
         options[destination(option)] = value or self:fail(flag .. ' needs a value')
      else
         options[destination(option)] = option.action == 'store_true'
      end
      i = i + 1
   end
   if options.help then self:fail() end
   for _, option in ipairs(self.option_descriptions) do
      local name = destination(option)
      if options[name] == nil then options[name] = option.default end
      if options[name] == nil and option.req then self:fail(option[1] .. ' is required') end
   end
   self.options = options
   return options, words
end

local function settings(parser, names)
   local texts = {}
   for name, value in require('pl.tablex').sort(parser.options) do
      if not names or require('pl.tablex').find(names, name) then texts[#texts + 1] = name .. '=' .. tostring(value) end
   end
   return texts
end

-- The parsed options, or those that are named, as one word for a file's name.
function Parser:tostring(prefix, names)
   return (type(prefix) == 'string' and prefix .. ',' or '') .. table.concat(settings(self, names), ',')
end

function Parser:summarize(compact)
   io.write('Options:', compact and ' ' or '\n  ', table.concat(settings(self), compact and ', ' or '\n  '), '\n')
end

return function(usage)
   local parser = setmetatable({usage = usage or '%prog [options]', option_descriptions = {}, option_of = {}}, Parser)
   parser:option{'-h', '--help', action = 'store_true', dest = 'help', help = 'print this help'}
   return parser
end
