-- Networks that use several devices.
require 'clnn.parallel.GPU'
require 'clnn.parallel.DataParallelTable'
