-- The interactive prompt of th.

local ffi = require 'ffi'
local native = require 'cltorch_native'
local traceback = require 'standalone.th.traceback'

ffi.cdef 'void *signal(int, void *);'
local SIGINT = 2

local HELP = [[
Type Lua. The value of an expression is printed, unless the line ends with ';'.
  Tab         completes a name          _LAST, _RESULTS   earlier values
  Up, Ctrl-R  recall earlier lines      $ command         runs a shell command
  Ctrl-C      drops or stops a line     exit, Ctrl-D      leave
  ? nn.Linear, or help(nn.Linear), describes a class, a function or a package]]

-- The names that could finish the `a.b:c` at the end of a line, and how many bytes of them are already typed.
local function complete(line)
   local path, start = line:match '[%w_.:]*$':match '^(.-)([%w_]*)$'
   local owner = _G
   for key in path:gmatch '[%w_]+' do
      local found, value = pcall(function() return owner[key] end)
      owner = found and value or nil
   end
   local names, seen = {}, {}
   while owner and not seen[owner] do
      seen[owner] = true
      for name in pairs(type(owner) == 'table' and owner or {}) do
         if type(name) == 'string' and name:sub(1, #start) == start and not seen[name] and not name:find '^__' then
            names[#names + 1], seen[name] = name, true
         end
      end
      owner = getmetatable(owner)
   end
   table.sort(names)
   return names, #start
end

local function readLine(prompt)
   return native.standalone.readLine(prompt, paths.home .. '/.cltorch_history', complete)
end

local function compile(source)
   local chunk, problem = loadstring('return ' .. source:gsub('^=', ''), '=th')
   if chunk then return chunk end
   local unfinishedExpression = problem:find "'<eof>'$"
   chunk, problem = loadstring(source, '=th')
   return chunk, problem, not chunk and (unfinishedExpression or problem:find "'<eof>'$")
end

local function report(quiet, done, ...)
   if not done then
      io.stderr:write(tostring((...)), '\n')
   elseif select('#', ...) > 0 then
      rawset(_G, '_LAST', (...))
      table.insert(_G._RESULTS, (...))
      if not quiet then print(...) end
   end
end

return function()
   -- th turns the first Ctrl-C into an error, and then lets the next one end the process.
   local interrupt = ffi.C.signal(SIGINT, nil)
   local pending
   while true do
      ffi.C.signal(SIGINT, interrupt)
      local line, problem = readLine(pending and '..> ' or 'th> ')
      if problem then io.stderr:write('th: ', problem, '\n') end
      local asksToLeave = not pending and (line == 'exit' or line == 'quit')
      if line == nil or asksToLeave then return end
      local source = line or '' -- false is Ctrl-C
      if line and pending then source = pending .. '\n' .. line end
      pending = nil
      source = source:gsub('^%s*%?%s*(%S+)%s*$', 'help(%1)')
      if source:find '^%s*%?' then
         print(HELP)
      elseif source:find '^%s*%$' then
         os.execute((source:gsub('^%s*%$', '')))
      else
         local chunk, mistake, unfinished = compile(source)
         if chunk then
            report(source:find ';%s*$', xpcall(chunk, traceback))
         elseif unfinished then
            pending = source
         else
            report(false, false, mistake)
         end
      end
   end
end
