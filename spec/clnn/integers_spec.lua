-- Integers as the input of modules.

local support = require 'spec.clnn.support'
local Trial = require 'clnn.test.trial'
local check = require 'clnn.test.check'
local named = require('clcore.elements').named
local values = require 'clnn.test.values'

local function holding(container, ...)
   for _, module in ipairs{...} do container:add(module) end
   return container
end

-- Each makes a module, and its input from ids of 4 x 2 x 2 that are all alike.
local function pair(ids) return {ids, ids} end
local function withZeros(ids) return {ids, ids:clone():zero()} end
local function withOnes(ids) return {ids, ids:clone():fill(1)} end
local MOVERS = {
   Contiguous = {}, View = {-1}, Reshape = {16}, Collapse = {3}, Narrow = {1, 2, 2}, Select = {1, 2},
   Transpose = {{1, 2}}, Squeeze = {}, Unsqueeze = {1}, Replicate = {2}, PixelShuffle = {2}, Padding = {1, 1, 3, 1},
   SpatialZeroPadding = {-1, 0, 0, 0}, ZeroGrad = {}, GradientReversal = {}, Identity = {},
   JoinTable = {1, input = pair}, SelectTable = {2, input = pair}, CMaxTable = {input = withZeros},
   CMinTable = {input = pair}, CAddTable = {input = withZeros}, CSubTable = {input = withZeros},
   CMulTable = {input = withOnes},
   Index = {1, input = function(ids) return {ids, torch.LongTensor{2, 1}:clLong()} end},
   MaskedSelect = {input = function(ids) return {ids, torch.ClByteTensor(4, 2, 2):fill(1)} end},
   SplitTable = {build = function() return holding(nn.Sequential(), nn.SplitTable(1), nn.JoinTable(1)) end},
   NarrowTable = {input = pair, build = function()
      return holding(nn.Sequential(), nn.NarrowTable(2), nn.FlattenTable(), nn.JoinTable(1))
   end},
   Concat = {build = function() return holding(nn.Concat(1), nn.Identity(), nn.Narrow(1, 1)) end},
   DepthConcat = {build = function() return holding(nn.DepthConcat(1), nn.Identity(), nn.Narrow(1, 1)) end},
   Parallel = {build = function()
      return holding(nn.Parallel(1, 1), nn.Identity(), nn.Identity(), nn.Identity(), nn.Transpose{1, 2})
   end},
   ConcatTable = {build = function()
      return holding(nn.Sequential(), holding(nn.ConcatTable(), nn.Identity(), nn.Narrow(1, 1)), nn.JoinTable(1))
   end},
   Bottle = {build = function() return nn.Bottle(nn.Narrow(2, 1)) end},
}

local function build(name)
   local mover = MOVERS[name]
   return mover.build and mover.build() or nn[name](unpack(mover)), mover.input or function(ids) return ids end
end

describe('ids', function()
   for name in require('pl.tablex').sort(MOVERS) do
      local it = support.needing(name)

      it('stay exact through ' .. name, function()
         for method, id in pairs{clHalf = 4099, cl = 2 ^ 24 + 1} do
            local module, inputOf = build(name)
            module[method](module)
            local real = torch.Tensor(4, 2, 2):fill(1.5)
            for _, ids in ipairs{torch.ClLongTensor(4, 2, 2), real[method](real), torch.ClIntTensor(4, 2, 2)} do
               local wanted = getmetatable(ids) == getmetatable(real[method](real)) and 1.5 or id
               local input = inputOf(ids:fill(wanted))
               assert.are.equal(wanted, module:forward(input):double():max())
               module:backward(input, module.output:clone():zero())
            end
         end
      end)

      it(('train the right row of a table of halves after %s'):format(name), function()
         local module, inputOf = build(name)
         local lookup = nn.LookupTable(5000, 1)
         lookup.weight:zero()[4099] = 1
         local net = holding(nn.Sequential(), module, nn.Contiguous(), nn.View(-1), lookup):clHalf()
         local input = inputOf(torch.ClLongTensor(4, 2, 2):fill(4099))
         for _ = 1, 8 do
            net:zeroGradParameters()
            local output = net:forward(input):clone()
            net:backward(input, output)
            assert.is_true(output:sum() > 0)
            assert.are.equal(output:sum(), lookup.gradWeight[4099][1])
         end
      end)
   end

   it('on the host are uploaded as they are', function()
      local ids = torch.LongTensor{{4099, 5}}
      assert.are.same({{4099}, {5}}, nn.Transpose{1, 2}:clHalf():forward(ids):long():totable())
      assert.are.same({{4099, 5, 4099, 5}}, nn.JoinTable(2):clHalf():forward{ids, ids}:long():totable())
   end)
end)

describe('integers that stand for real numbers', function()
   it('become real where they are bytes, or meet a fraction', function()
      local pixels = nn.Sequential():add(nn.Transpose{1, 2}):add(nn.Linear(1, 1)):clHalf()
      pixels:get(2).weight:fill(0.5)
      pixels:get(2).bias:zero()
      support.near({127.5}, pixels:forward(torch.ClByteTensor{{255}}))
      support.near({3, 0.5}, nn.ClPadding(1, 1, 1, 0.5):forward(torch.ClLongTensor{3}))
      support.near({3, 0.5}, nn.ClJoinTable(1):forward{torch.ClLongTensor{3}, torch.ClTensor{0.5}})
   end)

   it('give every class the results of floats', function()
      local FLOATS = torch.getmetatable 'torch.ClTensor'
      local function results(case, method)
         torch.manualSeed(1)
         local trial = Trial.new(case, check.builder(case), {element = named.Float})
         -- Any class that can work in place is tried so.
         if trial.module.inplace == false then trial.module.inplace = true end
         local input = values.map(trial.input, function(tensor)
            if torch.type(tensor) ~= 'torch.DoubleTensor' then return trial:placed(tensor) end
            local whole = torch.ceil(tensor)
            return whole[method](whole)
         end)
         local target = trial:placed(trial.target)
         local output = trial.module:forward(input, target)
         local list = type(output) == 'number' and {torch.DoubleTensor{output}}
            or values.leaves(values.map(output, values.snapshot))
         for _, gradient in ipairs(support.gradients(trial.module, input, target, FLOATS)) do
            list[#list + 1] = gradient
         end
         for _, tensor in ipairs(list) do tensor:apply(function(x) return x - x ~= 0 and 1e3 or x end) end
         return list
      end
      assert.are.same({}, support.faultsOfCases(function(case)
         -- Torch7's SparseLinear leaves its gradInput unfilled.
         if case.name == 'SparseLinear/padded' then return end
         return support.difference(results(case, 'clLong'), results(case, 'cl'))
      end, 2))
   end)
end)
