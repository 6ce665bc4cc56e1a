-- Reads what a Lua file says about the things that it defines.

local comments = {}

local files = {}

local function linesOf(source)
   if not files[source] then
      local text = source:find '^@' and require('pl.utils').readfile(source:sub(2))
      files[source] = require('pl.stringx').splitlines(text or '')
   end
   return files[source]
end

-- A line such as `-- (a [, b])` gives one form of the arguments. The other lines are the description.
local function parse(lines, first, last)
   local forms, text = {}, {}
   for number = first, last do
      local line = lines[number]:match '^%s*%-%-+%s*(.-)%s*$'
      local form = line:match '^%((.*)%)$'
      if form or line ~= '' then table.insert(form and forms or text, form or line) end
   end
   return table.concat(text, ' '), forms
end

local function isComment(line)
   return line and line:find '^%s*%-%-'
end

--- The description and the forms in the comment just above a line. `source` is as debug.getinfo gives it.
function comments.above(source, number)
   local lines, first = linesOf(source), number
   while isComment(lines[first - 1]) do first = first - 1 end
   return parse(lines, first, number - 1)
end

--- The same for the comment that starts the file.
function comments.header(source)
   local lines, last = linesOf(source), 0
   while isComment(lines[last + 1]) do last = last + 1 end
   return parse(lines, 1, last)
end

return comments
