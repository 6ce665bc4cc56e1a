-- The networks of the `everyday` suite, written as Torch programs write them: on cudnn's layers, and on those of the
-- rnn rock. bench/peers/everyday.py has the same ones for PyTorch.

require 'cudnn'

local sequence = require 'bench.models.sequence'

local models = {}

local function relu()
   return cudnn.ReLU(true)
end

-- It has no bias, and at a stride of 1 keeps the size of the image.
local function convolution(inputs, outputs, side, stride, groups)
   local step, padding = stride or 1, (side - 1) / 2
   return cudnn.SpatialConvolution(inputs, outputs, side, side, step, step, padding, padding, groups):noBias()
end

local function normalised(inputs, outputs, ...)
   return sequence{convolution(inputs, outputs, ...), cudnn.SpatialBatchNormalization(outputs)}
end

local function residualBlock(body, shortcut)
   local branches = nn.ConcatTable():add(sequence(body)):add(shortcut or nn.Identity())
   return sequence{branches, nn.CAddTable(true), relu()}
end

local function addClassifier(net, channels, side, classes)
   return net:add(cudnn.SpatialAveragePooling(side, side)):add(nn.View(channels)):add(nn.Linear(channels, classes))
end

-- ResNet-50's plan. `width` is that of the 3 x 3 convolutions of the first stage.
local function bottleneckNetwork(groups, width)
   local net, channels = sequence{normalised(3, 64, 7, 2), relu(), cudnn.SpatialMaxPooling(3, 3, 2, 2, 1, 1)}, 64
   for stage, depth in ipairs{3, 4, 6, 3} do
      local inner, outer, stride = width * 2^(stage - 1), 128 * 2^stage, stage > 1 and 2 or 1
      for _ = 1, depth do
         net:add(residualBlock({
            normalised(channels, inner, 1), relu(), normalised(inner, inner, 3, stride, groups), relu(),
            normalised(inner, outer, 1),
         }, channels ~= outer and normalised(channels, outer, 1, stride)))
         channels, stride = outer, 1
      end
   end
   return addClassifier(net, channels, 7, 1000)
end

function models.resnet50() return bottleneckNetwork(1, 64) end
function models.resnext50() return bottleneckNetwork(32, 128) end

function models.mlp()
   return sequence{nn.Linear(784, 512), nn.ReLU(), nn.Dropout(0.2), nn.Linear(512, 512), nn.ReLU(), nn.Linear(512, 10)}
end

function models.resnet110()
   local net, channels = sequence{normalised(3, 16, 3), relu()}, 16
   for _, width in ipairs{16, 32, 64} do
      for _ = 1, 18 do
         local stride = width / channels
         local body = {normalised(channels, width, 3, stride), relu(), normalised(width, width, 3)}
         net:add(residualBlock(body, stride > 1 and normalised(channels, width, 1, stride)))
         channels = width
      end
   end
   return addClassifier(net, channels, 8, 10)
end

function models.densenet100()
   local function preactivated(inputs, outputs, side)
      return sequence{cudnn.SpatialBatchNormalization(inputs), relu(), convolution(inputs, outputs, side)}
   end
   local net, channels = sequence{convolution(3, 24, 3)}, 24
   for stage = 1, 3 do
      for _ = 1, 16 do
         local growth = sequence{preactivated(channels, 48, 1), preactivated(48, 12, 3)}
         net:add(nn.Concat(2):add(nn.Identity()):add(growth))
         channels = channels + 12
      end
      if stage < 3 then
         net:add(preactivated(channels, channels / 2, 1)):add(cudnn.SpatialAveragePooling(2, 2))
         channels = channels / 2
      end
   end
   return addClassifier(net, channels, 8, 10)
end

function models.mobilenet()
   local net, channels = sequence{normalised(3, 32, 3, 2), relu()}, 32
   for position, width in ipairs{64, 128, 128, 256, 256, 512, 512, 512, 512, 512, 512, 1024, 1024} do
      local stride = position > 1 and width / channels or 1
      net:add(normalised(channels, channels, 3, stride, channels)):add(relu())
      net:add(normalised(channels, width, 1)):add(relu())
      channels = width
   end
   return addClassifier(net, channels, 7, 1000)
end

function models.c3d()
   local net, channels = nn.Sequential(), 3
   for _, width in ipairs{64, 128, 256, 512} do
      net:add(cudnn.VolumetricConvolution(channels, width, 3, 3, 3, 1, 1, 1, 1, 1, 1)):add(relu())
      net:add(cudnn.VolumetricMaxPooling(2, 2, 2, 2, 2, 2))
      channels = width
   end
   return net:add(nn.View(channels * 7 * 7)):add(nn.Linear(channels * 7 * 7, 101))
end

-- GoogLeNet's plan, with batch normalisation.
function models.inception()
   local function unit(...) return normalised(...):add(relu()) end
   local function shrink() return cudnn.SpatialMaxPooling(3, 3, 2, 2, 1, 1) end
   local net, channels = sequence{unit(3, 64, 7, 2), shrink(), unit(64, 192, 3), shrink()}, 192
   for position, width in ipairs{64, 120, 128, 128, 128, 132, 208, 208, 256} do
      local branches = nn.Concat(2):add(unit(channels, width, 1))
      branches:add(sequence{unit(channels, width, 1), unit(width, 2 * width, 3)})
      branches:add(sequence{unit(channels, width / 4, 1), unit(width / 4, width / 2, 5)})
      branches:add(sequence{cudnn.SpatialMaxPooling(3, 3, 1, 1, 1, 1), unit(channels, width / 2, 1)})
      net:add(branches)
      if position == 2 or position == 7 then net:add(shrink()) end
      channels = 4 * width
   end
   return addClassifier(net, channels, 7, 1000)
end

-- A U-Net of four levels. Its last planes are averaged, so that it takes the same loss as the others.
function models.unet()
   local function twice(inputs, outputs)
      return sequence{normalised(inputs, outputs, 3), relu(), normalised(outputs, outputs, 3), relu()}
   end
   local function level(inputs, width)
      if width == 512 then return twice(inputs, width) end
      local enlarge = cudnn.SpatialFullConvolution(2 * width, width, 2, 2, 2, 2)
      local below = sequence{cudnn.SpatialMaxPooling(2, 2), level(width, 2 * width), enlarge}
      local both = nn.ConcatTable():add(nn.Identity()):add(below)
      return sequence{twice(inputs, width), both, nn.JoinTable(2), twice(2 * width, width)}
   end
   return addClassifier(sequence{level(3, 32)}, 32, 256, 10)
end

local function languageModel(first, second)
   return sequence{nn.LookupTable(10000, 200), first, second, nn.View(-1, 200), nn.Linear(200, 10000)}
end

function models.sequencer()
   return languageModel(nn.Sequencer(nn.FastLSTM(200, 200)), nn.Sequencer(nn.FastLSTM(200, 200)))
end

function models.seqLSTM()
   return languageModel(nn.SeqLSTM(200, 200), nn.SeqLSTM(200, 200))
end

return models
