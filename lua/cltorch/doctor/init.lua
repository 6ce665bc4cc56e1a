-- Says what is installed, what was tried and what to mend. It must load even where cltorch itself does not.

local doctor = {}

-- Enough for a slow compiler and an empty cache.
local TRIAL_SECONDS = 300
-- The built-in tiles were timed on these alone.
local MEASURED_FAMILIES = {nvidia = true, cpu = true}

local function internal() return require('cltorch_native').internal end

local function hostName()
   return torch._standalone and 'the standalone host' or 'Torch7'
end

function doctor.about()
   print(('cltorch %s: OpenCL back end for Torch7, on %s'):format(internal().version(), hostName()))
   print('cltorch.doctor() lists the devices and tries each.')
end

-- Gives nothing if a module loads, and otherwise the reason, without the list of every place that was searched.
local function loadingFault(name)
   local loaded, problem = pcall(require, name)
   if not loaded then return (tostring(problem):gsub(":?\n\tno .*", '')) end
end

-- Reports the versions and places, and tells whether cltorch loaded.
local function describeInstallation(say, advise)
   say 'Installation'
   say('  ' .. require('cltorch.doctor.system').name())
   say(jit and '  ' .. jit.version or '! ' .. _VERSION)
   local fault = loadingFault 'cltorch'
   if fault then
      say('! cltorch does not load: ' .. fault)
      say('  Lua path: ' .. package.path)
      say('  C path: ' .. package.cpath)
      advise(jit and 'Install cltorch again.' or 'Run cltorch with th or LuaJIT.')
      return false
   end

   local function place(name, path) return package.searchpath(name, path) or 'outside the search path' end
   say(('  cltorch %s, %s'):format(internal().version(), place('cltorch_native', package.cpath)))
   say(('  %s, %s'):format(hostName(), place(torch._standalone and 'standalone.torch' or 'torch', package.path)))
   -- Only looked for: loading it would change nn in the caller's program.
   say(package.searchpath('clnn', package.path) and '  clnn, ' .. place('clnn', package.path)
      or '  clnn is not installed')
   local hasPenlight = package.searchpath('pl', package.path) and package.searchpath('lfs', package.cpath)
   if torch._standalone and not hasPenlight then
      say '! th needs Penlight and LuaFileSystem'
      advise 'Run: luarocks install penlight'
   end
   -- Without Torch7, programs run in th, whose own LuaJIT has it.
   local isCompatible = #setmetatable({}, {__len = function() return 1 end}) == 1
   if not (isCompatible or torch._standalone) then
      say '! This LuaJIT lacks Lua 5.2 compatibility, so #net is 0, and some programs go wrong in silence.'
      advise "Build Torch7's LuaJIT with LUAJIT_ENABLE_LUA52COMPAT."
   end
   local old = package.searchpath('libcltorch', package.cpath)
   if old then
      say(('! %s is left from the 2016 cltorch, whose clnn does not work with this one'):format(old))
      advise(('Delete %s.'):format(old))
   end
   return true
end

local function indented(text) return (text:gsub('%s+$', ''):gsub('\n', '\n       ')) end

local function trySearch(say, advise)
   local output, failure = require('cltorch.doctor.child').run('cltorch.doctor.trial', 'search', nil, TRIAL_SECONDS)
   if not failure then return true end
   say(('\n! The search for drivers FAILED: %s'):format(indented(failure .. '\n' .. output)))
   advise('Update or remove the faulty driver. To try one driver alone, name its library in CLTORCH_OPENCL_LIBRARY,\n'
      .. 'and set CLTORCH_PROBE_DRIVERS=0.')
   return false
end

local function tryDevice(say, advise, device)
   local output, failure = require('cltorch.doctor.child').run('cltorch.doctor.trial', 'compute', device, TRIAL_SECONDS)
   if failure then
      local step, said = output:match '.*trying ([^\r\n]*)(.*)'
      say(('!    FAILED%s: %s'):format(step and ' at ' .. step or '', indented(failure .. (said or '\n' .. output))))
      advise(('Update the driver of device %d. If it still fails, report a bug with the file that\n'):format(device)
         .. 'cltorch-doctor --report writes.')
      return false
   end
   say '     computes correctly: maps, a reduction, products and a convolution'
   local family = output:match 'family (%a+) untuned'
   if family and not MEASURED_FAMILIES[family] then
      advise(('The built-in tiles for device %d\'s family (%s) were never timed. For more speed, run once:\n'
         .. '  th -l cltorch -e "cltorch.setDevice(%d) cltorch.tune()"'):format(device, family, device))
   end
   return true
end

local function examineDevices(say, advise)
   if not require('cltorch.doctor.child').isPossible() then
      say '! The devices can be tried only from th or luajit.'
      advise 'Run cltorch-doctor.'
      return false
   end
   if not trySearch(say, advise) then return false end
   local search, devices, cache, remedies = internal().diagnose()
   for _, remedy in ipairs(remedies) do advise(remedy) end
   say('\nDrivers\n' .. search .. '\n\nKernel cache\n' .. cache .. '\n\nDevices')
   if #devices == 0 then
      say '! There is no OpenCL device, so programs can run only in their CPU mode, such as -gpuid -1.'
      return false
   end
   local works = {}
   for device, description in ipairs(devices) do
      say(description)
      works[device] = tryDevice(say, advise, device)
   end
   local isChosen, current = pcall(cltorch.getDevice)
   if not isChosen then
      say('\n! Tensors do not work: ' .. current)
      advise 'Correct CLTORCH_DEVICE, or unset it.'
      return false
   end
   say(('\n%s on device %d.'):format(works[current] and 'Ready: tensors work' or '! Tensors do not work', current))
   return works[current], true
end

--- Hands `say` each part of the report. Tells whether tensors work on the current device, and whether there is one.
function doctor.examine(say)
   local remedies = {}
   local function advise(remedy) table.insert(remedies, '- ' .. remedy:gsub('\n', '\n  ')) end
   local works, hasDevice = false, false
   if describeInstallation(say, advise) then works, hasDevice = examineDevices(say, advise) end
   say('\nWhat to do\n' .. (#remedies > 0 and table.concat(remedies, '\n') or '  Nothing. Run a program with th.'))
   return works, hasDevice
end

function doctor.doctor() return (doctor.examine(print)) end

return doctor
