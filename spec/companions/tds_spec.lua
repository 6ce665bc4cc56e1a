local support = require 'spec.support'

-- The real tds and ours cannot be in one state. Where Torch7 has the real one, these are checks of the specs.
local tds = require 'tds'
local isOurs = package.loaded['companions.tds.native']
local ours = isOurs and it or function(name) pending(name .. ' (the real tds is installed)') end

local function plain(container)
   local entries = {}
   for key, value in pairs(container) do entries[key] = type(value) == 'cdata' and plain(value) or value end
   return entries
end

describe('tds', function()
   it('has vectors, which hold nils and grow', function()
      local vec = tds.Vec(3, 'a\0b', true)
      vec[5] = 1
      vec:insert 'end'
      vec:insert(1, 0)
      vec:remove(2)
      assert.same({6, {0, 'a\0b', true, nil, 1, 'end'}}, {#vec, plain(vec)})
      assert.is_nil(vec[7])
      vec:resize(1)
      vec[2], vec[3] = 9, 4
      vec:sort(function(a, b) return a > b end)
      assert.equal('9,4,0', vec:concat ',')
      assert.equal('tds.Vec', torch.typename(vec))
   end)

   it('has hashes, which can be emptied in a traversal, and nests tables', function()
      local hash = tds.hash{list = {1, {x = 2}}, [1.5] = 'number'}
      assert.same({list = {1, {x = 2}}, [1.5] = 'number'}, plain(hash))
      assert.equal('tds.Vec', torch.typename(hash.list))
      for i = 1, 100 do hash[i] = i end
      local visited = 0
      for key in pairs(hash) do hash[key], visited = nil, visited + 1 end
      assert.same({102, 0}, {visited, #hash})
      assert.truthy(support.raised(function() hash.f = print end):find 'unsupported key/value type')
   end)

   it('holds tensors by reference, for as long as it lives', function()
      local vec = tds.Vec(torch.FloatTensor{1}, torch.LongStorage{2})
      collectgarbage()
      vec[1]:add(1)
      local tensor, storage = vec[1], vec[2]
      vec = nil -- luacheck: ignore
      for _ = 1, 2 do collectgarbage() end
      assert.same({2, 2}, {tensor[1], storage[1]})
   end)

   ours('releases what it holds', function()
      require 'cltorch'
      local function inUse()
         for _ = 1, 3 do collectgarbage() end
         cltorch.synchronize()
         local free, total = cltorch.getMemoryUsage(cltorch.getDevice())
         return total - free
      end
      local before = inUse()
      -- On a stack of its own, where no stale slot can keep the hash.
      coroutine.wrap(function()
         local hash = tds.Hash{replaced = torch.ClTensor(2^20), nested = {torch.ClTensor(2^20)}}
         assert.near(8, (inUse() - before) / 2^20, 1)
         hash.replaced = 1
         assert.near(4, (inUse() - before) / 2^20, 1)
         assert.equal(2, #hash)
      end)()
      assert.near(0, (inUse() - before) / 2^20, 1)
      assert.truthy(support.raised(function() tds.Vec():resize(2^50) end):find 'not enough memory')
   end)

   it('is saved as the real tds saves it', function()
      -- Recorded from the real one, in Torch7.
      local recorded = ('3|1|3|1|1|4|2|3|V 0|7|tds.Vec|5|1|1|2|1|a|5|1|0|1|2|1|2|4|3|3|V 0|8|tds.Hash|'
         .. '1|2|1|a|1|1|1|3|4|4|3|V 0|17|tds.AtomicCounter|0|'):gsub('|', '\n')
      local values = {tds.Vec(1, 'a', true, nil, 2), tds.Hash{a = 1}, tds.AtomicCounter()}
      assert.equal(recorded, torch.serialize(values, 'ascii'))
      local loaded = torch.deserialize(recorded, 'ascii')
      assert.same({{1, 'a', true, nil, 2}, {a = 1}, 0}, {plain(loaded[1]), plain(loaded[2]), loaded[3]:get()})

      local inner = tds.Vec(torch.ones(2))
      local twice = torch.deserialize(torch.serialize(tds.Vec(inner, inner)))
      twice[1][1]:mul(2)
      assert.same({4, 2}, {twice[2][1]:sum(), inner[1]:sum()})
   end)

   ours('is shared between threads, which may all write at once', function()
      local threads = require 'threads'
      threads.Threads.serialization 'threads.sharedserialize'
      local pool, counter, vec, hash = threads.Threads(3), tds.AtomicCounter(), tds.Vec(), tds.Hash()
      for _ = 1, 6 do
         pool:addjob(function()
            for _ = 1, 500 do
               local turn = counter:inc()
               vec:insert(torch.IntTensor{turn})
               hash[turn], hash.last = 'done', torch.IntTensor{turn}
               assert(hash.last[1] >= 0)
            end
         end)
      end
      pool:terminate()
      local sum = 0
      for _, tensor in ipairs(vec) do sum = sum + tensor[1] end
      assert.same({3000, 3001, 2999 * 1500}, {counter:get(), #hash, sum})
   end)
end)
