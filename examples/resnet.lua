-- Classifies a picture with a ResNet-18 that is built from nn and given timm's ImageNet weights.
require 'clnn'
local image = require 'image'
local model = require 'cltorch.model'
local quote = require('pl.utils').quote_arg

local URL = 'https://huggingface.co/timm/resnet18.a1_in1k/resolve/main/model.safetensors'
-- How the weights expect a picture: its middle, at this size, with these statistics.
local SIDE, SCALED_SIDE = 224, 235
local MEAN, DEVIATION = {0.485, 0.456, 0.406}, {0.229, 0.224, 0.225}

local command = torch.CmdLine()
command:text("Prints the likeliest of ImageNet's classes for a picture: number from 0, score and probability.")
command:argument('picture', 'a JPEG, PNG or PPM file')
command:option('-weights', '', 'a folder with model.safetensors; without it they are downloaded once, with curl')
command:option('-labels', '', "a file with each class's name on a line")
command:option('-top', 5, 'classes to print')
local options = command:parse(arg)

local function stop(problem)
   io.stderr:write('resnet: ', problem, '\n')
   os.exit(1)
end

local function orStop(done, result)
   return done and result or stop(result)
end

local function download()
   local cache = os.getenv 'XDG_CACHE_HOME' or (os.getenv 'HOME' or '.') .. '/.cache'
   local file = cache .. '/cltorch/resnet18.a1_in1k/model.safetensors'
   if paths.filep(file) then return file end
   io.stderr:write('Downloading ', URL, '\n')
   local draft = ('%s.%d.part'):format(file, torch.seed(torch.Generator()))
   local curl = ('curl -fsSL --connect-timeout 30 --create-dirs -o %s %s'):format(quote(draft), quote(URL))
   local status = os.execute(curl)
   if status ~= true and status ~= 0 then stop 'the download failed: fetch the file yourself, and pass -weights' end
   assert(os.rename(draft, file))
   return file
end

-- The names are those of the weights. Modules that have none do not count in the names of those inside them.
local function named(name, module)
   module.name = name
   return module
end

local function addConvolution(net, names, inputs, outputs, size, stride)
   local padding = (size - 1) / 2
   local convolution = nn.SpatialConvolution(inputs, outputs, size, size, stride, stride, padding, padding):noBias()
   return net:add(named(names[1], convolution)):add(named(names[2], nn.SpatialBatchNormalization(outputs)))
end

local function block(inputs, outputs)
   local stride = outputs / inputs
   local residual = addConvolution(nn.Sequential(), {'conv1', 'bn1'}, inputs, outputs, 3, stride):add(nn.ReLU(true))
   addConvolution(residual, {'conv2', 'bn2'}, outputs, outputs, 3, 1)
   local shortcut = stride == 1 and nn.Identity()
      or addConvolution(named('downsample', nn.Sequential()), {'0', '1'}, inputs, outputs, 1, stride)
   return nn.Sequential():add(nn.ConcatTable():add(residual):add(shortcut)):add(nn.CAddTable(true)):add(nn.ReLU(true))
end

local function resnet18()
   local net = addConvolution(nn.Sequential(), {'conv1', 'bn1'}, 3, 64, 7, 2)
   net:add(nn.ReLU(true)):add(nn.SpatialMaxPooling(3, 3, 2, 2, 1, 1))
   local inputs = 64
   for stage, outputs in ipairs{64, 128, 256, 512} do
      net:add(named(('layer%d.0'):format(stage), block(inputs, outputs)))
      net:add(named(('layer%d.1'):format(stage), block(outputs, outputs)))
      inputs = outputs
   end
   net:add(nn.SpatialAveragePooling(7, 7)):add(nn.View(512):setNumInputDims(3))
   return net:add(named('fc', nn.Linear(512, 1000)))
end

local function prepared(picture)
   local scaled = image.scale(picture, '^' .. SCALED_SIDE, 'bicubic'):clamp(0, 1)
   local left, top = math.floor((scaled:size(3) - SIDE) / 2), math.floor((scaled:size(2) - SIDE) / 2)
   local middle = image.crop(scaled, left, top, left + SIDE, top + SIDE)
   for channel = 1, 3 do middle[channel]:add(-MEAN[channel]):div(DEVIATION[channel]) end
   return middle:view(1, 3, SIDE, SIDE)
end

local input = prepared(orStop(pcall(image.load, options.picture, 3, 'float')))
local labels = {}
if options.labels ~= '' then
   for line in orStop(pcall(io.lines, options.labels)) do
      labels[#labels + 1] = line:gsub('^\239\187\191', ''):match '[^\r]*'
   end
end

torch.setdefaulttensortype 'torch.FloatTensor'
local net = resnet18()
orStop(pcall(model.loadWeights, net, options.weights == '' and download() or options.weights .. '/model.safetensors'))
net:cl():evaluate()

local scores = net:forward(input:cl())[1]
local probabilities = nn.SoftMax():cl():forward(scores):float()
local sorted, classes = scores:float():sort(1, true)
for rank = 1, math.min(options.top, 1000) do
   local class = classes[rank]
   local label = labels[class] and ' ' .. labels[class] or ''
   io.write(('%3d %9.5f %5.1f%%%s\n'):format(class - 1, sorted[rank], 100 * probabilities[class], label))
end
