-- AlexNet and VGG-A, forward and backward at 224 x 224, against cuDNN.

local measure = require 'bench.measure'
local pytorch = require 'bench.peers.pytorch'

-- The batch, then for each feature layer: planes (0 for max pooling), kernel, stride, padding. `share` is the most
-- time allowed, as a share of cuDNN's.
local NETWORKS = {
   {name = 'AlexNet', share = 0.8, 128,
      64,11,4,2, 0,3,2,0, 192,5,1,2, 0,3,2,0, 384,3,1,1, 256,3,1,1, 256,3,1,1, 0,3,2,0},
   {name = 'VGG-A', share = 0.6, 64, 64,3,1,1, 0,2,2,0, 128,3,1,1, 0,2,2,0, 256,3,1,1, 256,3,1,1, 0,2,2,0,
      512,3,1,1, 512,3,1,1, 0,2,2,0, 512,3,1,1, 512,3,1,1, 0,2,2,0},
}

local function build(description)
   local net, planes, side = nn.Sequential(), 3, 224
   for start = 2, #description, 4 do
      local outputs, size, stride, pad = unpack(description, start, start + 3)
      if outputs == 0 then
         net:add(nn.SpatialMaxPooling(size, size, stride, stride))
      else
         net:add(nn.SpatialConvolution(planes, outputs, size, size, stride, stride, pad, pad)):add(nn.ReLU(true))
         planes = outputs
      end
      side = math.floor((side + 2 * pad - size) / stride) + 1
   end
   net:add(nn.View(planes * side * side))
   for _, sizes in ipairs{{planes * side * side, 4096}, {4096, 4096}} do
      net:add(nn.Linear(unpack(sizes))):add(nn.ReLU(true))
   end
   return net:add(nn.Linear(4096, 1000)):cl()
end

-- At full size: one output pixel against doubles on the host, and both gradients by the identity
-- <gradOutput, output - bias> = <gradInput, input> = <gradWeight, weight>.
local function checkConvolution(name, layer, input)
   local output = layer:forward(input):clone()
   local corner = 1 + 2 * layer.dW - layer.padW
   local patch = input[{-1, {}, {corner, corner + layer.kH - 1}, {corner, corner + layer.kW - 1}}]:double()
   local expected = layer.weight:double():view(layer.nOutputPlane, -1) * patch:view(-1) + layer.bias:double()
   measure.check(name, output[{-1, {}, 3, 3}], expected, 1e-4)

   local linear = output:add(-1, layer.bias:view(1, -1, 1, 1):expandAs(output))
   layer:zeroGradParameters()
   measure.check(name .. "'s gradInput", layer:backward(input, linear):dot(input), linear:dot(linear), 1e-3)
   measure.check(name .. "'s gradWeight", layer.gradWeight:dot(layer.weight), linear:dot(linear), 1e-3)
end

return function(options, add)
   local cudnn = options.small and {} or pytorch(options, 'convnets', NETWORKS)
   for i, description in ipairs(NETWORKS) do
      local batch = options.small and 2 or description[1]
      local net, images, gradient = build(description), measure.random(batch, 3, 224, 224), measure.random(batch, 1000)
      net:forward(images)
      for position, layer in ipairs(net.modules) do
         local input = position > 1 and net:get(position - 1).output or images
         if layer.nOutputPlane then checkConvolution(description.name .. ' layer ' .. position, layer, input) end
      end
      measure.resetPeak()
      local seconds = measure.seconds(function()
         net:forward(images)
         net:backward(images, gradient)
      end, 1)
      add{name = ('%s, batch %d'):format(description.name, batch), seconds = seconds, peak = measure.peak(),
         peers = {{'cuDNN', cudnn[i]}}, target = 1 / description.share}
   end
end
