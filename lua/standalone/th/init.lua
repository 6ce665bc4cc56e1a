-- The `th` command. Returns a function from the command line to the exit status.

local program = require 'cltorch.program'
local traceback = require 'standalone.th.traceback'

-- With LuaJIT's own limits, a model of many classes fills the cache of compiled code, which is then emptied, over and
-- over.
if jit.opt then jit.opt.start('maxtrace=8000', 'maxmcode=16384') end

local USAGE = [=[
Usage: th [options] [script.lua [arguments]]

Options:
  -l name            load a library
  -e statement       run a statement
  -i, --interactive  enter the prompt after the script or statements
  -g, --globals      warn when a global is made, or an unknown one is read
  -gg, --gglobals    raise an error instead
  -v, --version      print cltorch's version
  -h, --help         print this help

With no script and no statement, th enters the prompt.
]=]

-- Returns the options, or nil and what is wrong with them.
local function parse(words)
   local options, i = {steps = {}}, 1
   while words[i] and words[i]:find '^%-.' do
      local word = words[i]
      local flag, value = word:match '^%-([le])(.*)'
      if flag then
         if value == '' then value, i = words[i + 1], i + 1 end
         if not value then return nil, word .. ' needs an argument' end
         table.insert(options.steps, {flag = flag, value = value})
         options.hasStatement = options.hasStatement or flag == 'e'
      elseif word == '-i' or word == '--interactive' then
         options.interactive = true
      elseif word == '-g' or word == '--globals' then
         options.monitor = 'warning'
      elseif word == '-gg' or word == '--gglobals' then
         options.monitor = 'error'
      elseif word == '-v' or word == '--version' then
         options.version = true
      elseif word == '-h' or word == '--help' then
         options.help = true
      else
         return nil, 'unknown option ' .. word
      end
      i = i + 1
   end
   options.scriptAt = words[i] and i
   return options
end

-- This runs before the stack unwinds, and so before anything that the script held can be collected.
local function noteFailure(problem)
   program.hasFailed = true
   return traceback(problem)
end

local function run(chunk, problem, ...)
   local done = false
   if chunk then done, problem = xpcall(chunk, noteFailure, ...) end
   program.hasFailed = not done
   if not done and problem then io.stderr:write('th: ', problem, '\n') end
   return done
end

local function loadLibrary(name)
   local library = require(name)
   if type(library) == 'table' and rawget(_G, name) == nil then rawset(_G, name, library) end
end

return function(words)
   local options, mistake = parse(words)
   if not options then
      io.stderr:write('th: ', mistake, '\n', USAGE)
      return 2
   end
   if options.help then
      io.write(USAGE)
      return 0
   end
   if options.version then
      io.write(('cltorch %s, on %s\n'):format(require('cltorch_native').internal.version(), jit.version))
      return 0
   end
   if not run(require, nil, 'trepl') then return 1 end
   if options.monitor then _G.monitor_G(options.monitor == 'error') end

   -- As in Lua, the script is at 0, its arguments after it and everything else before.
   local scriptAt = options.scriptAt or #words + 1
   rawset(_G, 'arg', {})
   for i, word in pairs(words) do _G.arg[i - scriptAt] = word end

   local done = true
   for _, step in ipairs(options.steps) do
      if step.flag == 'l' then
         done = done and run(loadLibrary, nil, step.value)
      else
         done = done and run(loadstring(step.value, '=(command line)'))
      end
   end
   if done and options.scriptAt then
      local chunk, problem = loadfile(arg[0] ~= '-' and arg[0] or nil)
      done = run(chunk, problem, unpack(arg))
   end
   if done and program.runEvents and not options.interactive then done = run(program.runEvents) end
   if program.flushWindows then program.flushWindows() end
   if options.interactive or done and not (options.scriptAt or options.hasStatement) then
      program.hasFailed = false
      require 'standalone.th.prompt'()
      program.hasFailed = not done
   end
   return done and 0 or 1
end
