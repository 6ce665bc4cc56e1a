-- What is replayed, what is called, and what replay must never keep or lose.
local support = require 'spec.clnn.replay.support'

local WIDTH, batch, chain, linear = support.WIDTH, support.batch, support.chain, support.linear
local replaysOf, warmedUp = support.replaysOf, support.warmedUp

local function forwardReplays(network, input)
   for _ = 1, 15 do network:forward(input) end
   return replaysOf(function() network:forward(input) end)
end

local function graphOf(...)
   local input = nn.Identity()()
   local node = input
   for _, module in ipairs{...} do node = module(node) end
   return nn.gModule({input}, {node})
end

describe('replay', function()
   after_each(function() clnn.setReplay 'always' end)

   it("calls a script's own module between two segments, at any depth", function()
      local counter, input = support.counter(), batch()
      local inner = chain(linear(), nn.Tanh(), counter, linear(), nn.Tanh())
      assert.equal(2, forwardReplays(inner:cl(), input))
      assert.equal(16, counter.calls)
      local branches = support.branches(inner, chain(linear(), nn.Tanh()))
      assert.equal(5, forwardReplays(graphOf(linear(), nn.Tanh(), branches, nn.CAddTable(), linear()):cl(), input))
      assert.equal(32, counter.calls)
   end)

   it('serves the clones of a network with one capture, though each batch has another size', function()
      local replays = support.compare(function(seen)
         local prototype, clones = chain(), {}
         for _ = 1, 10 do prototype:add(linear()):add(nn.Tanh()) end
         for i = 1, 40 do clones[i] = prototype:clone():cl() end
         for _, size in ipairs{9, 3, 7, 2, 8} do
            local state = torch.ClTensor(size, WIDTH):uniform()
            for _, clone in ipairs(clones) do state = clone:forward(state) end
            support.note(seen, {state, clones[20].modules[3].output})
         end
      end)
      assert.is_true(replays >= 4 * 35)
   end)

   it('serves a size that it has met before, whatever size came last', function()
      local prototype, clones = chain(), {}
      for _ = 1, 10 do prototype:add(linear()):add(nn.Tanh()) end
      for i = 1, 40 do clones[i] = prototype:clone():cl() end
      local function run(size)
         local state = torch.ClTensor(size, WIDTH):uniform()
         for _, clone in ipairs(clones) do state = clone:forward(state) end
         assert.same({size, WIDTH}, clones[20].modules[3].output:size():totable())
      end
      for size = 9, 2, -1 do run(size) end
      for _, size in ipairs{8, 3, 6, 2, 7} do assert.equal(#clones, replaysOf(function() run(size) end)) end
   end)

   it('serves modules that note their sizes in a storage, and fills that', function()
      local prototype, clones = chain(), {}
      for _ = 1, 4 do
         prototype:add(support.branches(linear(), linear())):add(nn.JoinTable(2)):add(nn.Reshape(2, WIDTH, true))
         prototype:add(nn.Concat(2):add(nn.Tanh()):add(nn.Sigmoid())):add(nn.Sum(2))
      end
      for i = 1, 40 do clones[i] = prototype:clone():cl() end
      local function run(size)
         local state = torch.ClTensor(size, WIDTH):uniform()
         for _, clone in ipairs(clones) do state = clone:forward(state) end
         local expected = prototype:clone()
         expected:forward(torch.rand(size, WIDTH))
         for position, field in pairs{[2] = 'size', [3] = 'batchsize', [4] = 'outputSize'} do
            assert.same(expected.modules[position][field]:totable(), clones[20].modules[position][field]:totable())
         end
         assert.equal(size, clones[20].modules[3].batchsize[1])
      end
      for size = 9, 2, -1 do run(size) end
      for _, size in ipairs{8, 3, 6, 2, 7} do assert.equal(#clones, replaysOf(function() run(size) end)) end
   end)

   it('goes on around a module that gives numbers, reads a value, or has a setting that keeps changing', function()
      local numbers = nn.Module()
      function numbers:updateOutput()
         self.output = {1, 2}
         return self.output
      end
      assert.equal(1, forwardReplays(graphOf(linear(), nn.Tanh(), numbers):cl(), batch()))
      assert.equal(1, forwardReplays(chain(linear(), nn.Tanh(), nn.Mul()):cl(), batch()))

      local scaling = nn.MulConstant(1)
      local network = chain(linear(), nn.Tanh(), scaling, linear(), nn.Tanh()):cl()
      local function step()
         scaling.constant_scalar = scaling.constant_scalar + 1
         network:forward(batch())
      end
      for _ = 1, 15 do step() end
      assert.equal(2, replaysOf(step))
   end)

   it('serves new tensors and slices as inputs, and the clones of a network', function()
      local network, pool = chain(nn.View(-1, WIDTH), linear(), nn.Tanh()):cl(), torch.ClTensor(20, 2, WIDTH):uniform()
      for i = 1, 8 do network:forward(pool[i]) end
      assert.equal(2, replaysOf(function()
         network:forward(pool[17])
         network:forward(pool[2]:clone())
      end))
      local clone = network:clone()
      assert.equal(1, replaysOf(function() clone:forward(pool[3]) end))
      assert.is_true(clone.output:equal(network:forward(pool[3])))
   end)

   it('fills a table that the caller has edited anew', function()
      local x = nn.Identity()()
      local network, input = nn.gModule({x}, {nn.MulConstant(2)(x), nn.MulConstant(3)(x)}):cl(), torch.ClTensor{1, 1}
      assert.is_true(replaysOf(function()
         for _ = 1, 12 do
            local output = network:forward(input)
            assert.equal(3, output[2][1])
            output[2] = input
         end
      end) > 0)
   end)

   it('keeps the tables of a FlattenTable exactly when the module does', function()
      local function run(mode)
         clnn.setReplay(mode)
         local network, kept = chain(nn.FlattenTable(), nn.NarrowTable(1, 2), nn.CMulTable(), nn.Tanh()):cl(), {}
         local flatten, first, second, unused = network:get(1), batch(), batch(), batch()
         local replays = replaysOf(function()
            for step = 1, 24 do
               -- No operation uses this tensor. It is a new one each time at first, and then stays.
               if step <= 12 then unused = batch() end
               local input, output, gradInput = {first, {second, unused}}, flatten.output, flatten.gradInput
               network:backward(input, network:forward(input))
               kept[step] = {flatten.output == output, flatten.gradInput == gradInput}
            end
         end)
         return kept, replays
      end
      local wanted = run(false)
      assert.same({false, true}, {wanted[12][1], wanted[13][1]})
      for _, mode in ipairs{'always', 'check'} do
         local kept, replays = run(mode)
         assert.same(wanted, kept)
         assert.is_true(replays > 12)
      end
   end)

   it('calls a tensor function that the script has wrapped, whenever it did so', function()
      local Tensor, calls = torch.getmetatable 'torch.ClTensor', 0
      local network, cmul = chain(linear(), nn.Tanh(), nn.Dropout(), linear(), nn.Tanh()):cl(), Tensor.cmul
      forwardReplays(network, batch())
      finally(function() Tensor.cmul = cmul end)
      function Tensor.cmul(...)
         calls = calls + 1
         return cmul(...)
      end
      assert.equal(2, forwardReplays(network, batch()))
      assert.equal(16, calls)
   end)

   it('is still used after an interrupt at any moment', function()
      local input = batch()
      local function train()
         local network = chain(linear(), nn.Dropout(), nn.Tanh(), linear()):cl()
         return function()
            for _ = 1, 6 do network:backward(input, network:forward(input)) end
         end
      end
      if jit.status() then finally(jit.on) end
      jit.off()
      jit.flush()
      for count = 1, 40000, 211 do
         local steps = train()
         collectgarbage('step')
         pcall(function()
            debug.sethook(function()
               debug.sethook()
               error 'interrupted!'
            end, '', count)
            steps()
            debug.sethook()
         end)
         debug.sethook()
         assert.is_true(replaysOf(train()) > 0)
      end
   end)

   it('does not look into fields that the class does not use', function()
      local lookup = nn.LookupTable(4, WIDTH)
      local network = chain(lookup, linear(), nn.Tanh()):cl()
      lookup.vocabulary, lookup.callback = {}, print
      for i = 1, 10000 do lookup.vocabulary['word' .. i] = i end
      assert.equal(1, forwardReplays(network, torch.ClTensor{1, 2}))
   end)

   it('still reports a bad index', function()
      local input = torch.ClTensor{1, 2, 3}
      local network = warmedUp(chain(nn.LookupTable(4, WIDTH), linear(), nn.Tanh()):cl(), input)
      input[2] = 5
      local replays = cltorch.stats().replays
      assert.matches('LookupTable', support.raised(function() return network:forward(input):sum() end))
      assert.equal(replays + 1, cltorch.stats().replays)
   end)

   it('leaves nothing in a checkpoint', function()
      local function saved(mode)
         clnn.setReplay(mode)
         torch.manualSeed(1)
         return #torch.serialize(warmedUp(chain(linear(), nn.Tanh()):cl(), batch()))
      end
      assert.equal(saved(false), saved 'always')
   end)

   it('keeps neither a network nor its replaced weights alive', function()
      local alive = setmetatable({}, {__mode = 'v'})
      local network = warmedUp(chain(linear(), nn.Tanh()):cl(), batch())
      alive.weight, network:get(1).weight = network:get(1).weight, nil
      local function dropGraphs()
         local layer, input = linear(), batch()
         local outer = graphOf(graphOf(layer, nn.Tanh()), nn.Tanh()):cl()
         layer.owner = outer
         for _ = 1, 20 do warmedUp(outer, input) end
         alive.layer, alive.sequence = layer, warmedUp(chain(linear(), nn.Tanh()):cl(), input)
      end
      -- Torch7's own compiled code may keep a network that it has run.
      if not torch._standalone then
         if jit.status() then finally(jit.on) end
         jit.off()
         jit.flush()
      end
      dropGraphs()
      collectgarbage()
      assert.is_nil((next(alive)))
      assert.equal(2, network:size())
   end)
end)

describe("a class of the script's own that has opted in", function()
   after_each(function() clnn.setReplay 'always' end)

   local function shifting(name, fields, amountOf)
      local Shift = torch.class(name, 'nn.Module')
      function Shift:updateOutput(input) return self.output:add(input, amountOf(self)) end
      clnn.replayable(name, fields)
      return chain(linear(), Shift.new(), nn.Tanh()):cl()
   end

   it('is replayed with the modules around it', function()
      local network = shifting('ReplaySpecShift', {'amount'}, function(self) return self.amount or 1 end)
      assert.equal(1, forwardReplays(network, batch()))
      network:get(2).amount = 100
      assert.is_true(network:forward(batch()):min() > 0.999)
   end)

   it('raises in check mode if it reads or writes a field that it has not listed', function()
      clnn.setReplay 'check'
      local network = shifting('ReplaySpecReader', {}, function(self) return self.amount or 1 end)
      forwardReplays(network, batch())
      network:get(2).amount = 2
      assert.matches('differ from their replay in their scalars', support.raised(network.forward, network, batch()))

      network = shifting('ReplaySpecWriter', {}, function(self)
         self.calls = (self.calls or 0) + 1
         return 1
      end)
      assert.matches('the field calls of a ReplaySpecWriter', support.raised(forwardReplays, network, batch()))
   end)
end)
