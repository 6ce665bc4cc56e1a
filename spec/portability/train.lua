-- Trains a small network on the device and saves it as trained.t7. packaging/check-wheel runs it with the wheel's th.

require 'clnn'
local optim = require 'optim'
require 'image'
require 'cjson'

for name in pairs(package.loaded) do
   local file = package.searchpath(name, package.path .. ';' .. package.cpath)
   assert(not file or file:find 'cltorch_bundle', ('%s is not from the wheel'):format(file))
end

torch.manualSeed(1)
local inputs = torch.randn(64, 2):cl()
local targets = torch.cmul(inputs[{{}, 1}], inputs[{{}, 2}]):gt(0):add(1)
local network = nn.Sequential():add(nn.Linear(2, 16)):add(nn.Tanh()):add(nn.Linear(16, 2)):cl()
local criterion = nn.CrossEntropyCriterion():cl()
local parameters, gradients = network:getParameters()

local function evaluate()
   gradients:zero()
   local loss = criterion:forward(network:forward(inputs), targets)
   network:backward(inputs, criterion:backward(network.output, targets))
   return loss, gradients
end

local first, settings = evaluate(), {learningRate = 0.05}
for _ = 1, 100 do optim.adam(evaluate, parameters, settings) end
local last = evaluate()
print(('The loss fell from %.3f to %.3f.'):format(first, last))
assert(last < first / 4, 'the network did not learn')
torch.save('trained.t7', network:float())
