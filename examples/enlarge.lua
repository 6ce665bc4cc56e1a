-- Enlarges a picture with a network that learns from that picture alone. Edges look alike at every scale, so what
-- restores the picture from a half-size copy also sharpens a double-size one.
require 'clnn'
require 'optim'
local image = require 'image'

local command = torch.CmdLine()
command:text('Doubles the width and height of a picture.')
command:argument('input', 'a JPEG, PNG or PPM file')
command:argument('output', 'the file to write; its extension gives the format')
command:option('-steps', 1500, 'of training')
command:option('-layers', 6, 'convolutions, at least 2')
command:option('-channels', 48, 'between the convolutions')
command:option('-patch', 48, 'the side of the squares that it trains on')
command:option('-batch_size', 8, 'squares in a step')
command:option('-learning_rate', 0.001, "Adam's, which falls to zero")
command:option('-seed', 1, 'for the squares and the initial weights')
local options = command:parse(arg)
torch.manualSeed(options.seed)

local function stop(problem)
   io.stderr:write('enlarge: ', problem, '\n')
   os.exit(1)
end

local loaded, picture = pcall(image.load, options.input, 3, 'float')
if not loaded then stop(picture) end
if not image.is_supported(paths.extname(options.output) or '') then
   stop('the output must be a .jpg, .png or .ppm file')
end
if math.min(picture:size(2), picture:size(3)) < 8 then stop('the picture must be at least 8x8 pixels') end

-- Each pixel becomes four, which the network then corrects.
local function doubled(small)
   return image.scale(small, 2 * small:size(3), 2 * small:size(2), 'simple')
end

local net = nn.Sequential()
for layer = 1, options.layers do
   local isLast = layer == options.layers
   local inputs, outputs = layer == 1 and 3 or options.channels, isLast and 3 or options.channels
   local convolution = nn.SpatialConvolution(inputs, outputs, 3, 3)
   convolution.weight:normal(0, isLast and 1e-3 or math.sqrt(2 / (9 * inputs)))
   convolution.bias:zero()
   net:add(nn.SpatialReplicationPadding(1, 1, 1, 1)):add(convolution)
   if not isLast then net:add(nn.ReLU(true)) end
end
local criterion = nn.MSECriterion():cl()
local parameters, gradients = net:cl():getParameters()

local rows, columns = math.floor(picture:size(2) / 2), math.floor(picture:size(3) / 2)
local sharp = image.crop(picture, 0, 0, 2 * columns, 2 * rows)
local blocky = doubled(image.scale(sharp, columns, rows))
local sources, corrections = (blocky - 0.5):cl(), (sharp - blocky):cl()

local half = math.min(math.floor(options.patch / 2), rows, columns)
local inputs = torch.ClTensor(options.batch_size, 3, 2 * half, 2 * half)
local targets = inputs:clone()

local function lossOnBatch()
   for sample = 1, options.batch_size do
      local top, left = 2 * torch.random(0, rows - half), 2 * torch.random(0, columns - half)
      local square = {{}, {top + 1, top + 2 * half}, {left + 1, left + 2 * half}}
      inputs[sample]:copy(sources[square])
      targets[sample]:copy(corrections[square])
   end
   gradients:zero()
   local loss = criterion:forward(net:forward(inputs), targets)
   net:backward(inputs, criterion:backward(net.output, targets))
   return loss, gradients
end

print('Device: ' .. cltorch.getDeviceProperties(cltorch.getDevice()).deviceName)
local adam = {}
for step = 1, options.steps do
   adam.learningRate = options.learning_rate * (1 - (step - 1) / options.steps)
   local _, losses = optim.adam(lossOnBatch, parameters, adam)
   if step % math.ceil(options.steps / 10) == 0 then
      print(('step %d  PSNR %.2f dB'):format(step, -10 * math.log10(losses[1])))
   end
end

-- In strips, so that a large picture fits on the device. Each strip comes with the rows that the network can see.
local STRIP = 128
local source = doubled(picture)
local result, height = source:clone(), source:size(2)
for top = 1, height, STRIP do
   local bottom = math.min(top + STRIP - 1, height)
   local first, last = math.max(top - options.layers, 1), math.min(bottom + options.layers, height)
   local correction = net:forward(source[{{}, {first, last}}]:cl():add(-0.5))
   result[{{}, {top, bottom}}]:add(correction:narrow(2, top - first + 1, bottom - top + 1):float())
end
local saved, problem = pcall(image.save, options.output, result:mul(255):round():clamp(0, 255):byte())
if not saved then stop(problem) end
print('Saved ' .. options.output)
