-- A program that requires `cudnn` gets the CUDA alias. One that only loads a file with its layers does not.

require 'cltorch.torch'
require 'cltorch.cuda'

return require 'companions.cudnn.package'
