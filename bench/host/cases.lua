-- The cases of the `host` suite that run in bench/host/worker.lua. They use only what Torch7's nn has.
--
-- A case has a `key`, a `name`, a function that `build`s its module, and its input's `sizes`. `target` is the least
-- ratio of Torch7's time to ours. A `tiny` case is timed on one thread only.

local models = require 'bench.models.large'
local sequence = require 'bench.models.sequence'

local TINY = 1 / 1.5

local function leNet()
   return sequence{
      nn.SpatialConvolution(1, 32, 5, 5), nn.Tanh(), nn.SpatialMaxPooling(3, 3, 3, 3),
      nn.SpatialConvolution(32, 64, 5, 5), nn.Tanh(), nn.SpatialMaxPooling(2, 2, 2, 2),
      nn.View(256), nn.Linear(256, 200), nn.Tanh(), nn.Linear(200, 10),
   }
end

local function textClassifier()
   return sequence{
      nn.TemporalConvolution(300, 200, 5), nn.ReLU(), nn.TemporalMaxPooling(56), nn.View(200), nn.Linear(200, 2),
   }
end

local function tiny(name, arguments, sizes)
   local function build() return nn[name](unpack(arguments)) end
   return {key = 'tiny', name = 'tiny ' .. name, build = build, sizes = sizes, tiny = true, target = TINY}
end

local likelihood = tiny('ClassNLLCriterion', {}, {4, 10})
likelihood.classes = {3, 1, 10, 7}

return {
   tiny('SoftMax', {}, {4, 10}),
   likelihood,
   tiny('SpatialReflectionPadding', {1, 1, 1, 1}, {3, 16, 16}),
   tiny('SpatialMaxPooling', {2, 2}, {3, 16, 16}),
   tiny('SpatialConvolution', {3, 4, 3, 3}, {3, 16, 16}),
   {key = 'vgg19', name = 'VGG-19, 256 x 256', build = models.vgg19, sizes = {1, 3, 256, 256},
      backward = 'updateGradInput', target = 1},
   {key = 'styleTransform', name = 'a style transform network, 256 x 256', build = models.styleTransform,
      sizes = {1, 3, 256, 256}},
   {key = 'resnet50', name = 'ResNet-50, one picture', build = models.resnet50, sizes = {1, 3, 224, 224}},
   {key = 'dcgan', name = 'DCGAN, batch 16', build = models.dcgan, sizes = {16, 100, 1, 1}, backward = 'backward'},
   {key = 'lenet', name = 'LeNet, batch 64', build = leNet, sizes = {64, 1, 32, 32}, backward = 'backward'},
   {key = 'text', name = 'a text classifier, batch 16', build = textClassifier, sizes = {16, 60, 300},
      backward = 'backward'},
}
