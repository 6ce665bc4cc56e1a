require 'clnn'
local passes = require('spec.runtime.support').passes
local support = require 'spec.standalone.support'

describe('on the device', function()
   it("a gModule saved by the 2016 packages continues char-rnn's prime text as it did then", function()
      -- The checkpoint needs char-rnn's own class OneHot. A class cannot be undefined, so this has its own process.
      passes('', function()
         require 'nngraph'
         local OneHot = torch.class('OneHot', 'nn.Module')
         function OneHot:updateOutput(input)
            return self.output:resize(1, self.outputSize):zero():scatter(2, input:view(1, 1), 1)
         end

         local checkpoint, characters = torch.load('spec/fixtures/checkpoints/char-rnn.t7'), {}
         for character, number in pairs(checkpoint.vocab) do characters[number] = character end
         local net, text, state = checkpoint.protos.rnn, 'ROMEO:', {}
         for i = 1, 4 do state[i] = torch.ClTensor(1, 32):zero() end
         for position = 1, 29 do
            local outputs = net:forward{torch.ClTensor{checkpoint.vocab[text:sub(position, position)]}, unpack(state)}
            for i = 1, 4 do state[i] = outputs[i]:clone() end
            if position == #text then text = text .. characters[select(2, outputs[5]:max(2))[1][1]] end
         end
         assert(text == 'ROMEO:\nWhere the so should the', text)
      end)
   end)

   support.itStandalone('batch normalisation measures one image, but not one vector', function()
      local planes, features = nn.SpatialBatchNormalization(1, 0, nil, false), nn.BatchNormalization(2, 0, nil, false)
      assert.same({-1, 1}, planes:cl():forward(torch.ClTensor{{{{1, 3}}}}):view(2):totable())
      assert.same({1, 3}, features:cl():forward(torch.ClTensor{{1, 3}}):view(2):totable())
   end)
end)
