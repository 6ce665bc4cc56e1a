-- Files that cltorch 0.1.0 wrote: spec/fixtures/version1/write.lua says what they hold.
local support = require 'spec.clnn.support'
require 'nngraph'
require 'optim'

for _, host in ipairs{'standalone', 'torch7'} do
   describe(('a file that 0.1.0 wrote in the host %s'):format(host), function()
      local saved
      before_each(function() saved = torch.load(('spec/fixtures/version1/%s.t7'):format(host)) end)

      for name in ('graph convolutional lookup recurrent temporal placed parallel'):gmatch '%S+' do
         it(('has a %s network that gives the same output and gradient'):format(name), function()
            local case = saved.networks[name]
            local net, input = case.net, case.input:cl()
            net:zeroGradParameters()
            support.near(case.output, net:forward(input))
            net:backward(input, case.output:cl())
            support.near(case.gradient, select(2, net:parameters())[1])
         end)
      end

      local function goesOn(name)
         local case = saved.optimisers[name]
         optim[name](function(at) return at:clone():pow(4):sum() / 4, at:clone():pow(3) end, case.x, case.state)
         support.near(case.next, case.x)
      end

      it('has states from which the optimisers go on', function()
         for name in pairs(saved.optimisers) do
            if name ~= 'lbfgs' and name ~= 'rprop' then goesOn(name) end
         end
      end)

      local canContinue = host == 'torch7' or torch._standalone
      for _, name in ipairs(host == 'torch7' and {'lbfgs', 'rprop'} or {'lbfgs'}) do
         support.itIf(canContinue, 'the standalone host')(('has a state from which %s goes on'):format(name), function()
            goesOn(name)
         end)
      end

      it('has tensors that still share a storage', function()
         local tensors = saved.tensors
         tensors.storage[2] = -1
         support.near({-1, 6, 10}, tensors.column)
         assert.equal(75, tensors.matrix:sum())
         assert.equal(0, tensors.empty:nElement())
      end)

      it('has a state of the generator that gives the same draws, and a timer that goes on', function()
         cltorch.setRNGState(saved.generator)
         support.near(saved.draws, torch.ClTensor(16):bernoulli(0.5))
         assert.has_no.errors(function() saved.timer:state 'second' end)
      end)
   end)
end
