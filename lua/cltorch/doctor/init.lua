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
local function describeInstallation(say)
   say 'Installation'
   say(jit and ('  %s on %s %s'):format(jit.version, jit.os, jit.arch) or '! ' .. _VERSION)
   local fault = loadingFault 'cltorch'
   if fault then
      say('! cltorch does not load: ' .. fault)
      say('  Lua path: ' .. package.path)
      say('  C path: ' .. package.cpath)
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
      say '! th needs Penlight and LuaFileSystem: luarocks install penlight'
   end
   if #setmetatable({}, {__len = function() return 1 end}) ~= 1 then
      say '  This LuaJIT lacks Lua 5.2 compatibility: it has no table.pack, and # ignores __len on tables.'
      say(torch._standalone and '  th has a LuaJIT of its own that has it: run Torch programs with th.'
         or '  So #net is 0, and some programs go wrong in silence. Build LuaJIT with LUAJIT_ENABLE_LUA52COMPAT.')
   end
   local old = package.searchpath('libcltorch', package.cpath)
   if old then say(('! %s is left from the 2016 cltorch, whose clnn does not work with this one'):format(old)) end
   return true
end

local function indented(text) return (text:gsub('%s+$', ''):gsub('\n', '\n       ')) end

local function trySearch(say)
   local output, failure = require('cltorch.doctor.child').run('cltorch.doctor.trial', 'search', nil, TRIAL_SECONDS)
   if not failure then return true end
   say(('\n! The search for drivers FAILED: %s'):format(indented(failure .. '\n' .. output)))
   say 'Nothing can run until the faulty driver is mended, or its .icd file removed. To try one driver alone, name its'
   say 'library in CLTORCH_OPENCL_LIBRARY, and set CLTORCH_PROBE_DRIVERS=0.'
   return false
end

local function tryDevice(say, device)
   local output, failure = require('cltorch.doctor.child').run('cltorch.doctor.trial', 'compute', device, TRIAL_SECONDS)
   if failure then
      local step, said = output:match '.*trying ([^\r\n]*)(.*)'
      say(('!    FAILED%s: %s'):format(step and ' at ' .. step or '', indented(failure .. (said or '\n' .. output))))
      return false
   end
   say '     computes correctly: maps, a reduction, products and a convolution'
   local family = output:match 'family (%a+) untuned'
   if family and not MEASURED_FAMILIES[family] then
      say(('     The built-in tiles for its family (%s) were never timed. To time them here, once:'):format(family))
      say(('       th -l cltorch -e "cltorch.setDevice(%d) cltorch.tune()"'):format(device))
   end
   return true
end

--- Hands `say` each part of the report. Tells whether tensors work on the current device, and whether there is one.
function doctor.examine(say)
   if not describeInstallation(say) then return false end
   if not require('cltorch.doctor.child').isPossible() then
      say '! The devices can be tried only from th or luajit: run cltorch-doctor.'
      return false
   end
   if not trySearch(say) then return false end
   local search, devices, closing = internal().diagnose()
   say('\n' .. search .. '\n\nDevices')
   local works = {}
   for device, description in ipairs(devices) do
      say(description)
      works[device] = tryDevice(say, device)
   end
   say(closing .. '\n')
   if #devices == 0 then
      say 'Nothing can run: there is no OpenCL device.'
      return false
   end
   local isChosen, current = pcall(cltorch.getDevice)
   if not isChosen then
      say('! Tensors do not work: ' .. current)
      return false
   end
   say(('%s on device %d.'):format(works[current] and 'Ready: tensors work' or '! Tensors do not work', current))
   return works[current], true
end

function doctor.doctor() return (doctor.examine(print)) end

return doctor
