-- Loads the network that training.lua saved, whatever the number of ranks was, and trains it for a step.

require 'clnn'
local mpi = require 'cltorch.mpi'
local checks = require 'spec.mpi.jobs.checks'

local saved = torch.load(arg[1])
local net, input = saved.net, saved.input
checks.near(saved.output, net:forward(input), 1e-5, 'the output')

local plain = net:get(1):clone()
local _, expected = plain:getParameters()
local _, gradients = net:getParameters()
assert(gradients:getDevice() == cltorch.getDevice())
expected:zero()
gradients:zero()
plain:backward(input, plain:forward(input), 1 / input:size(1))
local own = input:narrow(1, mpi.share(input:size(1)))
net:backward(own, net:forward(own), 1 / own:size(1))
checks.near(expected, gradients, 1e-5, 'the gradient')
checks.passed()
