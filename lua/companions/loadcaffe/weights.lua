-- The blobs of a caffemodel. Listing them reads none of their numbers, and needs no nn.

local native = require('cltorch_companions').caffe

local Weights = {}
Weights.__index = Weights

--- Reads a blob into a new tensor of one dimension, of the file's own type.
function Weights:read(blob)
   local values = torch[blob.element .. 'Tensor'](blob.count)
   native.readBlob(self.file, blob.offset, values)
   return values
end

--- Gives `{file, count, layers = {{name, type, blobs = {{shape, count}, ...}}, ...}, blobsOf = {[name] = blobs}}`.
return function(file)
   local weights = setmetatable({file = file, count = 0, layers = native.listWeights(file), blobsOf = {}}, Weights)
   for _, layer in ipairs(weights.layers) do
      if #layer.blobs > 0 then weights.blobsOf[layer.name] = layer.blobs end
      for _, blob in ipairs(layer.blobs) do weights.count = weights.count + blob.count end
   end
   return weights
end
