-- Says what is installed, what was tried and what to mend. It must load even where cltorch itself does not.

local doctor = {}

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

-- Prints the versions and places, and tells whether cltorch loaded.
local function describeInstallation()
   print 'Installation'
   print(jit and ('  %s on %s %s'):format(jit.version, jit.os, jit.arch) or '! ' .. _VERSION)
   local fault = loadingFault 'cltorch'
   if fault then
      print('! cltorch does not load: ' .. fault)
      print('  Lua path: ' .. package.path)
      print('  C path: ' .. package.cpath)
      return false
   end

   local function place(name, path) return package.searchpath(name, path) or 'outside the search path' end
   print(('  cltorch %s, %s'):format(internal().version(), place('cltorch_native', package.cpath)))
   print(('  %s, %s'):format(hostName(), place(torch._standalone and 'standalone.torch' or 'torch', package.path)))
   -- Only looked for: loading it would change nn in the caller's program.
   print(package.searchpath('clnn', package.path) and '  clnn, ' .. place('clnn', package.path)
      or '  clnn is not installed')
   local hasPenlight = package.searchpath('pl', package.path) and package.searchpath('lfs', package.cpath)
   if torch._standalone and not hasPenlight then
      print '! th needs Penlight and LuaFileSystem: luarocks install penlight'
   end
   if #setmetatable({}, {__len = function() return 1 end}) ~= 1 then
      print '  This LuaJIT lacks Lua 5.2 compatibility: it has no table.pack, and # ignores __len on tables.'
      print(torch._standalone and '  th has a LuaJIT of its own that has it: run Torch programs with th.'
         or '  So #net is 0, and some programs go wrong in silence. Build LuaJIT with LUAJIT_ENABLE_LUA52COMPAT.')
   end
   local old = package.searchpath('libcltorch', package.cpath)
   if old then print(('! %s is left from the 2016 cltorch, whose clnn does not work with this one'):format(old)) end
   return true
end

local function tryTensors()
   local x = torch.ClTensor{{1, 2}, {3, 4}}
   local sum = torch.mm(x, x):add(1):sum()
   if sum ~= 58 then error('a small matrix product came out wrong', 0) end
   return cltorch.getDevice()
end

-- Prints the report, and tells whether tensors work on the current device.
function doctor.doctor()
   if not describeInstallation() then return false end
   print('\n' .. internal().diagnose() .. '\n')
   if cltorch.getDeviceCount() == 0 then
      print 'Nothing can run: there is no OpenCL device.'
      return false
   end
   local works, outcome = pcall(tryTensors)
   print(works and ('Ready: tensors work on device %d.'):format(outcome) or '! Tensors do not work: ' .. outcome)
   return works
end

return doctor
