-- Replaces the methods of Torch7's nn that would fail on the device, or make the host wait for it.

require 'clnn.modules.linear'
require 'clnn.modules.tables'
require 'clnn.modules.margins'
require 'clnn.modules.prelu'
require 'clnn.modules.selection'
require 'clnn.modules.sparse'
require 'clnn.modules.likelihood'
require 'clnn.modules.pooling'
require 'clnn.modules.SpatialCrossMapLRN'

-- Only the nn of 2016 gives tensors a table `nn`. Its own modules are what later versions would take for old ones.
require(torch.getmetatable('torch.FloatTensor').nn and 'clnn.modules.legacy' or 'standalone.nn.older')
