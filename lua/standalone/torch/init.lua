-- The standalone `torch`. docs/reference/standalone.md says what it holds and where it differs from Torch7.

local native = require 'cltorch_native'

-- The parts below extend this table, and some of what they load asks for it by name.
torch = {_standalone = true}
package.loaded.torch = torch

if jit.os == 'Windows' then require 'torch.windows' end
require 'paths'
require 'torch.class'
require 'torch.tensors'
require 'torch.pointers'
require 'torch.random'
require 'torch.match'
require 'torch.File'
require 'torch.DiskFile'
require 'torch.MemoryFile'
require 'torch.objects'
require 'torch.save'
require 'torch.CmdLine'
require 'torch.Timer'
require 'torch.Tester'

function torch.packageLuaPath(name)
   local file = package.searchpath('standalone.' .. (name or 'torch'), package.path)
      or package.searchpath(name, package.path)
   if not file then return nil end
   return name and paths.dirname(file) or paths.dirname(paths.dirname(file))
end

function torch.include(packageName, file)
   local folder = torch.packageLuaPath(packageName)
   if not folder then error(('torch.include: there is no package %s'):format(packageName), 2) end
   dofile(folder .. '/' .. file)
end

function torch.test(...) return require('cltorch').test(...) end

-- Parts of Torch7's package that programs require by name.
for _, name in ipairs{'Tensor', 'TestSuite', 'FFInterface'} do package.loaded['torch.' .. name] = true end

function include(file, depth) -- luacheck: globals include
   paths.dofile(file, 3 + (depth or 0))
end

-- As under OpenMP, each thread has its own setting, and a count below 1 stands for 1.
function torch.setnumthreads(count)
   if not tonumber(count) then error('torch.setnumthreads: expected a number, got ' .. type(count), 2) end
   native.standalone.setThreadCount(tonumber(count))
end
function torch.getnumthreads() return native.standalone.threadCount() end
torch.getnumcores = native.standalone.cores

-- Tensors always count towards Lua's garbage collection here, so the setting is only kept.
function torch.setheaptracking(enabled) torch._heaptracking = enabled end
torch._heaptracking = true

-- Torch7's threads call these to set up its C library for themselves. Here they do nothing.
function torch.updatethreadlocals() end
torch.updateerrorhandlers = torch.updatethreadlocals

return torch
