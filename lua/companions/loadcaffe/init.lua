-- The loadcaffe package: Caffe's networks as nn's.

require 'cltorch.torch'
require 'nn'
local buildNetwork = require 'companions.loadcaffe.network'
local readDefinition = require 'companions.loadcaffe.definition'
local readWeights = require 'companions.loadcaffe.weights'

local loadcaffe = {}

-- A larger network stays in the file's floats, which doubles would make over twice the file's size.
local MAX_DOUBLES = 2^26

--- `backend` is 'nn', the default, or 'cudnn', which also moves the network to the device.
function loadcaffe.load(prototxt, caffemodel, backend)
   if type(prototxt) ~= 'string' or type(caffemodel) ~= 'string' then
      error('loadcaffe.load: the names of a prototxt and a caffemodel expected', 2)
   end
   backend = backend or 'nn'
   if backend ~= 'nn' and backend ~= 'cudnn' then
      error(("loadcaffe.load: the backend must be 'nn' or 'cudnn', not %s"):format(tostring(backend)), 2)
   end
   local classes = backend == 'nn' and nn or require 'cudnn'
   local definition, weights = readDefinition(prototxt), readWeights(caffemodel)
   print('Successfully loaded ' .. caffemodel)

   local default = torch.getdefaulttensortype()
   local inDoubles = default == 'torch.DoubleTensor' and backend == 'nn' and weights.count <= MAX_DOUBLES
   torch.setdefaulttensortype(inDoubles and default or 'torch.FloatTensor')
   local built, net = pcall(buildNetwork, definition, weights, classes, print)
   torch.setdefaulttensortype(default)
   if not built then error(('cannot load <%s>: %s'):format(prototxt, net), 0) end
   return backend == 'cudnn' and net:cuda() or net
end

_G.loadcaffe = loadcaffe
return loadcaffe
