-- Families of networks, and a check that one is replayed whole, with the same bits as without replay.
local support = require 'spec.clnn.replay.support'

local chain, fill, linear = support.chain, support.fill, support.linear

local function cell()
   local x, c, h = nn.Identity()(), nn.Identity()(), nn.Identity()()
   local gates = nn.Reshape(4, 6)(nn.CAddTable(){nn.Linear(6, 24)(x), nn.Linear(6, 24)(h)})
   local i, f, o, g = nn.SplitTable(2)(gates):split(4)
   local nextC = nn.CAddTable(){nn.CMulTable(){nn.Sigmoid()(f), c}, nn.CMulTable(){nn.Sigmoid()(i), nn.Tanh()(g)}}
   return nn.gModule({x, c, h}, {nextC, nn.CMulTable(){nn.Sigmoid()(o), nn.Tanh()(nextC)}})
end

local function residual(package)
   local body = chain(package.SpatialConvolution(4, 4, 3, 3, 1, 1, 1, 1), package.SpatialBatchNormalization(4))
   return chain(support.branches(body, nn.Identity()), nn.CAddTable(true), package.ReLU(true),
      package.SpatialMaxPooling(2, 2), package.SpatialAveragePooling(2, 2), nn.View(4), nn.Linear(4, 3),
      package.LogSoftMax())
end

local ROWS, PICTURES, VOLUMES, SEQUENCES = {3, 6}, {2, 4, 4, 4}, {2, 2, 4, 4, 4}, {3, 5, 6}

-- Each has a function that builds it, and the sizes of its input or of each of its inputs.
local FAMILIES = {
   perceptron = {function()
      return chain(linear(), nn.PReLU(), nn.Dropout(), nn.RReLU(), linear(), nn.SoftMax())
   end, ROWS},
   ['graph of a recurrent cell'] = {cell, ROWS, ROWS, ROWS},
   ['residual network'] = {function() return residual(nn) end, PICTURES},
   ["residual network of cudnn's layers"] = {function() return residual(cudnn) end, PICTURES},
   ["cudnn's other spatial layers"] = {function()
      return chain(cudnn.SpatialConvolution(4, 4, 1, 1, 1, 1, 0, 0, 2), cudnn.SpatialFullConvolution(4, 2, 2, 2, 2, 2),
         cudnn.SpatialCrossMapLRN(3), cudnn.ClippedReLU(1), cudnn.Tanh(), cudnn.Sigmoid(), cudnn.SpatialSoftMax())
   end, PICTURES},
   ["cudnn's volumetric layers"] = {function()
      return chain(cudnn.VolumetricConvolution(2, 2, 3, 3, 3, 1, 1, 1, 1, 1, 1), cudnn.VolumetricBatchNormalization(2),
         cudnn.VolumetricMaxPooling(2, 2, 2), cudnn.VolumetricAveragePooling(2, 2, 2))
   end, VOLUMES},
   ["cudnn's recurrent layers"] = {function()
      return chain(cudnn.LSTM(6, 4, 2), cudnn.GRU(4, 4, 1), cudnn.BLSTM(4, 4, 1), cudnn.TemporalConvolution(8, 3, 2))
   end, SEQUENCES},
   ['ClLSTM and its kin'] = {function() return chain(nn.ClLSTM(6, 4), nn.ClGRU(4, 4), nn.ClRNN(4, 4)) end, SEQUENCES},
   generator = {function()
      return chain(nn.SpatialReflectionPadding(1, 1, 1, 1), nn.SpatialDilatedConvolution(4, 4, 2, 2, 1, 1, 0, 0, 2, 2),
         nn.LeakyReLU(0.2, true), nn.SpatialDropout(), nn.SpatialUpSamplingBilinear(2), nn.PixelShuffle(2))
   end, PICTURES},
   ["tbc's convolution, with normalised weights"] = {function()
      require 'companions.tbc'
      return chain(nn.TemporalConvolutionTBC(6, 4, 3, 1), nn.WeightNorm(nn.TemporalConvolutionTBC(4, 2, 2), 3))
   end, SEQUENCES},
   ["loadcaffe's own modules"] = {function()
      local own = require 'companions.loadcaffe.modules'
      local function withInput(module, join) return chain(support.branches(nn.Identity(), module), join) end
      return chain(withInput(nn.SpatialMaxPooling(2, 2), own.Crop{1, 1}), own.forRank(2, nn.Tanh()),
         withInput(chain(nn.SpatialAveragePooling(2, 2), own.Reshape{0, -1}), own.Scale()), own.Chunks(2, 2))
   end, PICTURES},
   Concat = {function() return fill(nn.Concat(2), linear(), linear()) end, ROWS},
   DepthConcat = {function()
      return fill(nn.DepthConcat(2), nn.SpatialConvolution(4, 2, 1, 1), nn.SpatialConvolution(4, 2, 3, 3))
   end, PICTURES},
   ConcatTable = {function() return support.branches(linear(), nn.Tanh()) end, ROWS},
   Parallel = {function() return fill(nn.Parallel(1, 1), linear(), linear(), linear()) end, ROWS},
   ParallelTable = {function() return fill(nn.ParallelTable(), linear(), nn.Tanh()) end, ROWS, ROWS},
   MapTable = {function() return nn.MapTable(linear()) end, ROWS, ROWS},
   Bottle = {function() return nn.Bottle(chain(linear(), nn.Tanh())) end, SEQUENCES},
}

local function random(sizes) return torch.randn(unpack(sizes)):cl() end

local function randomLike(value)
   if torch.isTensor(value) then return random(value:size():totable()) end
   local items = {}
   for i, item in ipairs(value) do items[i] = randomLike(item) end
   return items
end

local function check(name)
   local family, replaysOfLastStep = FAMILIES[name], nil
   support.compare(function(seen)
      local network = family[1]():cl()
      network:zeroGradParameters()
      for _ = 1, 9 do
         local inputs = {}
         for i = 2, #family do inputs[i - 1] = random(family[i]) end
         local input = #inputs > 1 and inputs or inputs[1]
         replaysOfLastStep = support.replaysOf(function()
            local output = network:forward(input)
            support.note(seen, output)
            support.note(seen, network:backward(input, randomLike(output)))
         end)
      end
      support.note(seen, (select(2, network:parameters())))
   end)
   -- A container without a backward pass of its own has two halves.
   assert(replaysOfLastStep == 2 or replaysOfLastStep == 3, ('%s: %d replays'):format(name, replaysOfLastStep))
end

-- cudnn brings up the CUDA alias, and tbc adds a class to nn. Other specs must see neither.
local function needsProcess(name)
   return name:find 'cudnn' or name:find 'tbc'
end

return {all = FAMILIES, check = check, needsProcess = needsProcess}
