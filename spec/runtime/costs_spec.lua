-- Ordinary loops must not take time or memory out of proportion. These count; bench/ times.
require 'clnn'
local support = require 'spec.runtime.support'

local onLinux = require('spec.support').itOnLinux

describe('the cost of', function()
   onLinux('uploads that are never read is a bounded amount of host memory', function()
      support.passes('', function()
         local function peakKib() return tonumber(io.open('/proc/self/status'):read('*a'):match 'VmHWM:%s*(%d+)') end
         local host, x = torch.FloatTensor(768, 1024):fill(1), torch.ClTensor(768, 1024)
         local w, y = torch.ClTensor(1024, 64):fill(1), torch.ClTensor(768, 64)
         assert(y:mm(x:copy(host), w):min() == 1024)
         local before = peakKib()
         for _ = 1, 400 do y:mm(x:copy(host), w) end -- 1.2 GB in all
         assert(y:min() == 1024 and peakKib() - before < 400 * 1024, peakKib() - before)
      end)
   end)

   onLinux('a large host tensor that is never written is no memory', function()
      support.passes('', function()
         local function peakKib() return tonumber(io.open('/proc/self/status'):read('*a'):match 'VmHWM:%s*(%d+)') end
         local before, unused = peakKib(), torch.FloatTensor(2^27)
         assert(peakKib() - before < 64 * 1024 and unused:numel() == 2^27, peakKib() - before)
      end)
   end)

   onLinux('saving and loading a tensor is no whole copy on the host', function()
      support.passes('', function()
         local function peakKib() return tonumber(io.open('/proc/self/status'):read('*a'):match 'VmHWM:%s*(%d+)') end
         local x, file = torch.ClTensor(2^27):fill(2), os.tmpname()
         assert(x:min() == 2)
         local before, size = peakKib(), 512 * 1024
         torch.save(file, x)
         assert(peakKib() - before < size / 2, 'saving')
         local loaded = torch.load(file)
         os.remove(file)
         -- The memory of a CPU device is the process's own.
         assert(loaded:min() == 2 and peakKib() - before < size * 1.5, 'loading')
      end)
   end)

   it('temporaries is few collections, where the Lua heap is large', function()
      support.passes('', function()
         local corpus, x = {}, torch.ClTensor(2e6):fill(1)
         for i = 1, 1e6 do corpus[i] = {i} end
         local before = cltorch.stats().collections
         for _ = 1, 200 do local _ = x * 2 end -- 1.6 GB of garbage
         local collections = cltorch.stats().collections - before
         assert(#corpus == 1e6 and collections <= 8, collections)
      end)
   end)

   it('growing a tensor row by row is few moves', function()
      for _, tensor in ipairs{torch.ClTensor(), torch._standalone and torch.FloatTensor() or nil} do
         local moves, last = 0, nil
         for rows = 1, 2000 do
            local address = tostring(tensor:resize(rows, 20):data())
            tensor[rows]:fill(rows)
            moves, last = moves + (address ~= last and 1 or 0), address
         end
         assert.is_true(moves < 40, moves)
         assert.equal(2000 * 2001 / 2, tensor:select(2, 20):sum())
         assert.equal(2000 * 20, tensor:storage():size())
      end
   end)
end)

describe('a process', function()
   onLinux('that forks has a child that gets an error from the device, and exits', function()
      support.passes('timeout 60', function()
         local ffi = require 'ffi'
         ffi.cdef 'int fork(void); int waitpid(int, int *, int);'
         local m, r = torch.ClTensor(256, 256):fill(1), torch.ClTensor(256, 256)
         for _ = 1, 50 do r:mm(m, m) end
         local child = ffi.C.fork()
         if child == 0 then
            local done, problem = pcall(r.sum, r)
            os.exit(not done and problem:find 'fork' and 0 or 3)
         end
         local status = ffi.new 'int[1]'
         assert(ffi.C.waitpid(child, status, 0) == child and status[0] == 0, status[0])
         assert(r:min() == 256)
      end)
   end)
end)
