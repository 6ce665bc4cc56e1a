local support = require 'spec.runtime.support'
local shell = require('spec.support').shell

describe('Lua states on several threads', function()
   it('train at once, under a memory limit that their garbage passes, and close with work queued', function()
      local library = os.tmpname()
      finally(function() os.remove(library) end)
      assert.are.same({0, ''}, {shell(('cc -shared -fPIC -pthread -o %s spec/runtime/states.c'):format(library))})
      support.passes('CLTORCH_MEMORY_LIMIT=256MiB STATES=' .. library, function()
         local ffi = require 'ffi'
         ffi.cdef 'int run_states(int count, const char *chunk);'
         local chunk = ('package.path, package.cpath = %q, %q '):format(package.path, package.cpath) .. [[
            require 'clnn'
            local slope, layer, criterion = ..., nn.ClLinear(1, 1), nn.ClMSECriterion()
            local x = torch.ClTensor{{-1}, {1}}
            for _ = 1, 100 do
               layer:zeroGradParameters()
               criterion:forward(layer:forward(x), x * slope)
               layer:backward(x, criterion:backward(layer.output, x * slope))
               layer:updateParameters(0.25)
               torch.ClTensor(2^19):fill(slope)
            end
            assert(math.abs(layer.weight[1][1] - slope) < 1e-4 and math.abs(layer.bias[1]) < 1e-4)
            layer.weight:add(1)
         ]]
         for _ = 1, 2 do assert(ffi.load(os.getenv 'STATES').run_states(4, chunk) == 4) end
         assert(torch.ClTensor{1}:add(1)[1] == 2)
      end)
   end)

   it('compute at once on shared ClTensors, which outlive them', function()
      support.passes('', function()
         local threads = require 'threads'
         threads.Threads.serialization 'threads.sharedserialize'
         local pool = threads.Threads(4, function() require 'clnn' end)
         local shared, made = torch.ClTensor(16, 8):zero(), {}
         for job = 1, 16 do
            pool:addjob(function()
               local square = torch.ClTensor(8, 8):fill(job)
               for _ = 1, 50 do shared[job]:add((square * square)[1]):add(square:sum()) end
               return square
            end, function(square) made[job] = square end)
         end
         pool:terminate()
         collectgarbage()
         for job = 1, 16 do
            local expected = 50 * (8 * job * job + 64 * job)
            assert(shared[job]:min() == expected and shared[job]:max() == expected and made[job]:sum() == 64 * job)
         end
      end)
   end)
end)
