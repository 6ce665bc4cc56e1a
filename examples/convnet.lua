-- Trains a small convolutional network on the device to tell four shapes apart, in noisy images that it draws itself.
require 'clnn'
require 'optim'

local command = torch.CmdLine()
command:text('Trains a convolutional network to recognise rings, frames, crosses and saltires.')
command:option('-epochs', 5, 'passes over the training images')
command:option('-images', 1024, 'training images; a quarter as many again are kept for the test')
command:option('-batch_size', 32, 'images in a step')
command:option('-learning_rate', 0.01, "Adam's")
command:option('-seed', 1, 'for the images and the initial weights')
command:option('-save', '', 'a file for the trained network, which loads without OpenCL')
local options = command:parse(arg)
if options.batch_size < 2 or options.images < 4 * options.batch_size then
   io.stderr:write('convnet: -batch_size must be at least 2, and -images at least four times that\n')
   os.exit(1)
end
torch.manualSeed(options.seed)

local SIDE = 16

-- How far the point (x, y) is from each shape of radius r about the origin.
local SHAPES = {
   function(x, y, r) return math.abs(math.sqrt(x * x + y * y) - r) end,
   function(x, y, r) return math.abs(math.max(x, y) - r) end,
   function(x, y, r) return math.max(math.min(x, y), math.max(x, y) - r) end,
   function(x, y, r) return math.max(math.abs(x - y) / math.sqrt(2), math.max(x, y) - r) end,
}

-- Batches of images and of their labels, on the device.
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
   return images:cl(), labels:cl()
end

local net = nn.Sequential()
for _, planes in ipairs{{1, 16}, {16, 32}} do
   net:add(nn.SpatialConvolution(planes[1], planes[2], 3, 3, 1, 1, 1, 1))
   net:add(nn.SpatialBatchNormalization(planes[2])):add(nn.ReLU(true)):add(nn.SpatialMaxPooling(2, 2))
end
net:add(nn.View(-1):setNumInputDims(3)):add(nn.Linear(32 * (SIDE / 4) ^ 2, #SHAPES)):cl()
local criterion = nn.CrossEntropyCriterion():cl()
local parameters, gradients = net:getParameters()

local function trainOn(images, labels, adam)
   local total, order = 0, torch.randperm(images:size(1))
   net:training()
   for i = 1, images:size(1) do
      local input, target = images[order[i]], labels[order[i]]
      optim.adam(function()
         gradients:zero()
         local loss = criterion:forward(net:forward(input), target)
         net:backward(input, criterion:backward(net.output, target))
         total = total + loss
         return loss, gradients
      end, parameters, adam)
   end
   return total / images:size(1)
end

local function accuracyOn(images, labels)
   local right = 0
   net:evaluate()
   for i = 1, images:size(1) do
      local _, guesses = net:forward(images[i]):max(2)
      right = right + guesses:view(-1):eq(labels[i]):sum()
   end
   return right / labels:nElement()
end

print('Device: ' .. cltorch.getDeviceProperties(cltorch.getDevice()).deviceName)
local trainingImages, trainingLabels = draw(options.images)
local testImages, testLabels = draw(options.images / 4)
local adam = {learningRate = options.learning_rate}
for epoch = 1, options.epochs do
   local loss = trainOn(trainingImages, trainingLabels, adam)
   print(('epoch %d  loss %.3f  test accuracy %.1f%%'):format(epoch, loss, 100 * accuracyOn(testImages, testLabels)))
end

if options.save ~= '' then
   torch.save(options.save, net:clearState():float())
   print('Saved ' .. options.save)
end
