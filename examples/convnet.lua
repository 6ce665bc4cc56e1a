-- Trains a small convolutional network on the device to tell four shapes apart, in noisy images that it draws itself.
-- Under mpirun the ranks share each batch, and rank 0 alone prints and saves.
require 'clnn'
require 'optim'
local mpi = require 'cltorch.mpi'

local function say(format, ...)
   if mpi.rank() == 0 then io.stdout:write(format:format(...), '\n') end
   io.stdout:flush()
end

local function stop(format, ...)
   io.stderr:write('convnet: ', format:format(...), '\n')
   os.exit(1)
end

local command = torch.CmdLine()
command:text('Trains a convolutional network to recognise rings, frames, crosses and saltires.')
command:option('-epochs', 5, 'passes over the training images')
command:option('-images', 1024, 'training images; a quarter as many again are kept for the test')
command:option('-batch_size', 32, 'images in a step, over all ranks')
command:option('-learning_rate', 0.01, "Adam's")
command:option('-mixed', false, 'mixed precision: half activations, float weights and loss scaling')
command:option('-seed', 1, 'for the images and the initial weights')
command:option('-save', '', 'a file for the trained network, which loads without OpenCL')
command:option('-checkpoint', '', 'a file for the state of training after each epoch; by default that of -resume')
command:option('-resume', '', 'a checkpoint to go on from, until -epochs are done in all')
local options = command:parse(arg)
if options.batch_size < 2 or options.images < 4 * options.batch_size then
   stop('-batch_size must be at least 2, and -images at least four times that')
end
if options.batch_size < mpi.size() then stop('-batch_size must be at least the number of ranks, %d', mpi.size()) end
if options.checkpoint == '' then options.checkpoint = options.resume end
torch.manualSeed(options.seed)

local SIDE = 16
local TYPE = options.mixed and 'torch.ClHalfTensor' or 'torch.ClTensor'
local firstImage, ownImages = mpi.share(options.batch_size)
local weight = ownImages / options.batch_size

-- How far the point (x, y) is from each shape of radius r about the origin.
local SHAPES = {
   function(x, y, r) return math.abs(math.sqrt(x * x + y * y) - r) end,
   function(x, y, r) return math.abs(math.max(x, y) - r) end,
   function(x, y, r) return math.max(math.min(x, y), math.max(x, y) - r) end,
   function(x, y, r) return math.max(math.abs(x - y) / math.sqrt(2), math.max(x, y) - r) end,
}

-- This rank's part of each batch of images and of their labels, on the device.
local function draw(count)
   local batches = math.floor(count / options.batch_size)
   local images = torch.FloatTensor(batches, options.batch_size, 1, SIDE, SIDE):normal(0, 0.2)
   local labels = torch.FloatTensor(batches, options.batch_size)
   local pixels, classes = images:data(), labels:data()
   for image = 0, labels:nElement() - 1 do
      local class, radius = torch.random(#SHAPES), torch.uniform(3, 6)
      local left, top = torch.uniform(radius, SIDE - 1 - radius), torch.uniform(radius, SIDE - 1 - radius)
      for pixel = 0, SIDE * SIDE - 1 do
         local x, y, at = math.abs(pixel % SIDE - left), math.abs(math.floor(pixel / SIDE) - top), image * SIDE * SIDE
         pixels[at + pixel] = pixels[at + pixel] + math.max(0, 1 - SHAPES[class](x, y, radius))
      end
      classes[image] = class
   end
   return images:narrow(2, firstImage, ownImages):type(TYPE), labels:narrow(2, firstImage, ownImages):cl()
end

local net = nn.Sequential()
for _, planes in ipairs{{1, 16}, {16, 32}} do
   net:add(nn.SpatialConvolution(planes[1], planes[2], 3, 3, 1, 1, 1, 1))
   net:add(nn.SpatialBatchNormalization(planes[2])):add(nn.ReLU(true)):add(nn.SpatialMaxPooling(2, 2))
end
net:add(nn.View(-1):setNumInputDims(3)):add(nn.Linear(32 * (SIDE / 4) ^ 2, #SHAPES)):type(TYPE)
net = nn.DistributedDataParallel(net)
local criterion = nn.CrossEntropyCriterion():cl()
local netParameters, netGradients = net:getParameters()
-- Adam's steps are too small for halves, so it works on floats. Without -mixed these are the network's own tensors.
local parameters, gradients = netParameters:cl(), netGradients:cl()

-- Small gradients would vanish in halves, so the backward pass works on a multiple of the loss. The multiple halves
-- when the gradients overflow, and doubles after this many steps in which they have not.
local GROWTH_STEPS = 200
local lossScale = {factor = options.mixed and 2 ^ 12 or 1, goodSteps = 0}

-- Turns the network's gradients into floats of the true size, and tells whether they can be used.
local function unscaleGradients()
   local isFinite = gradients:copy(netGradients):div(lossScale.factor):norm(1) < math.huge
   lossScale.goodSteps = isFinite and lossScale.goodSteps + 1 or 0
   if not isFinite then
      lossScale.factor = lossScale.factor / 2
   elseif lossScale.goodSteps % GROWTH_STEPS == 0 then
      lossScale.factor = lossScale.factor * 2
   end
   return isFinite
end

-- The mean over a whole batch of a figure that each rank has for its part.
local function overRanks(figure)
   return mpi.allreduce(torch.DoubleTensor{weight * figure})[1]
end

local function trainOn(images, labels, order, adam)
   local total = 0
   net:training()
   for i = 1, images:size(1) do
      local input, target = images[order[i]], labels[order[i]]
      netGradients:zero()
      local scores = net:forward(input):cl()
      local loss = criterion:forward(scores, target)
      -- A rank with more images counts for more in the mean of the gradients.
      net:backward(input, criterion:backward(scores, target):mul(lossScale.factor):type(TYPE), weight * mpi.size())
      if not options.mixed or unscaleGradients() then
         optim.adam(function() return loss, gradients end, parameters, adam)
         netParameters:copy(parameters)
      end
      total = total + loss
   end
   return overRanks(total / images:size(1))
end

local function accuracyOn(images, labels)
   local right = 0
   -- Each rank has running statistics of its own, and rank 0's are those that are saved.
   net:syncParameters():evaluate()
   for i = 1, images:size(1) do
      local _, guesses = net:forward(images[i]):max(2)
      right = right + guesses:view(-1):eq(labels[i]):sum()
   end
   return overRanks(right / labels:nElement())
end

local FORMAT = 'convnet 1'

-- All that training changes, but for Adam's state.
local function learnt()
   local tensors = {parameters}
   for _, layer in ipairs(net:findModules 'nn.SpatialBatchNormalization') do
      table.insert(tensors, layer.running_mean)
      table.insert(tensors, layer.running_var or layer.running_std)
   end
   return tensors
end

-- The old file is replaced only by a complete one, since the job may be killed at any moment.
local function saveCheckpoint(name, epoch, adam)
   local checkpoint = {format = FORMAT, epoch = epoch, t = adam.t, m = adam.m:float(), v = adam.v:float(), learnt = {}}
   checkpoint.lossScale = options.mixed and lossScale or nil
   for i, tensor in ipairs(learnt()) do checkpoint.learnt[i] = tensor:float() end
   local saved, problem = pcall(torch.save, name .. '.partial', checkpoint)
   if saved then saved, problem = os.rename(name .. '.partial', name) end
   if not saved then stop('cannot save %s: %s', name, problem) end
end

-- Returns the number of epochs done.
local function loadCheckpoint(name, adam)
   local loaded, checkpoint = pcall(torch.load, name)
   if not loaded then stop('cannot load %s: %s', name, checkpoint) end
   if type(checkpoint) ~= 'table' or checkpoint.format ~= FORMAT then stop('%s is no checkpoint of convnet', name) end
   for i, tensor in ipairs(learnt()) do tensor:copy(checkpoint.learnt[i]) end
   netParameters:copy(parameters)
   lossScale = options.mixed and checkpoint.lossScale or lossScale
   adam.t, adam.m, adam.v = checkpoint.t, checkpoint.m:cl(), checkpoint.v:cl()
   return checkpoint.epoch
end

say('Device: %s', cltorch.getDeviceProperties(cltorch.getDevice()).deviceName)
local trainingImages, trainingLabels = draw(options.images)
local testImages, testLabels = draw(options.images / 4)
local adam = {learningRate = options.learning_rate}
local done = options.resume ~= '' and loadCheckpoint(options.resume, adam) or 0
for epoch = 1, options.epochs do
   -- Drawn for the epochs that are done too, so that a resumed run sees the batches in the same order.
   local order = torch.randperm(trainingImages:size(1))
   if epoch > done then
      local loss = trainOn(trainingImages, trainingLabels, order, adam)
      if options.checkpoint ~= '' and mpi.rank() == 0 then saveCheckpoint(options.checkpoint, epoch, adam) end
      say('epoch %d  loss %.3f  test accuracy %.1f%%', epoch, loss, 100 * accuracyOn(testImages, testLabels))
   end
end

if options.save ~= '' and mpi.rank() == 0 then
   torch.save(options.save, net:get(1):clearState():float())
   say('Saved %s', options.save)
end
