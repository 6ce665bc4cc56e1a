-- Runs the program of this number, and prints its result.

require 'clnn'
require 'nngraph'

torch.manualSeed(1)
print(('%.17g'):format(require('bench.replay.programs')[tonumber(arg[1])].run()))
