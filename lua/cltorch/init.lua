-- cltorch: Torch's tensors and storages, on OpenCL devices.

if not jit then error('cltorch needs LuaJIT, and this is ' .. _VERSION .. ': run it with luajit or th', 0) end

-- This snapshot's 64-bit compiler was unfinished. On Intel processors it miscompiles loops, and training goes wrong.
if jit.version == 'LuaJIT 2.1.0-beta2' and require('ffi').abi 'gc64' then jit.off() end

require 'cltorch.torch'
local native = require 'cltorch_native'

cltorch = native.cltorch

require('clcore.classes').defineForDevice()
require('cltorch.interop').connect()
-- Torch passes its `torch.*` functions on to the class of their tensors, but only those that it knows.
for name, implementation in pairs(torch.getmetatable('torch.ClTensor').torch) do
   torch[name] = torch[name] or implementation
end
require 'cltorch.cuda.names'
require 'cltorch.indices'
require 'cltorch.printing'
require 'cltorch.random'
require 'cltorch.kernel'
require 'cltorch.optim'
require 'cltorch.state'
require 'cltorch.streams'
require 'cltorch.threads'
require 'cltorch.tune'
require 'cltorch.profiling'
for _, name in ipairs{'about', 'doctor'} do cltorch[name] = require('cltorch.doctor')[name] end

function cltorch.test(names, types)
   return require('cltorch.test.runner').run('cltorch', require 'cltorch.test.cases', names, types)
end

-- A worker thread follows its program, unless it is loading the alias itself right now.
if require('cltorch.searcher').bringsAlias and not package.loaded['cltorch.cuda.synonyms'] then
   package.loaded.cltorch = cltorch
   require 'cltorch.cuda.exact'
end

return cltorch
