-- nn.ClRNN, nn.ClGRU and nn.ClLSTM. They differ in their cell, which kernels/recurrent.cl picks by the number of gates.
require 'clnn.recurrent.layer'

local ClRNN = torch.class('nn.ClRNN', 'nn.ClRecurrent')
ClRNN.gates, ClRNN.states = 1, {'h0'}

local ClGRU = torch.class('nn.ClGRU', 'nn.ClRecurrent')
ClGRU.gates, ClGRU.states = 3, {'h0'}

local ClLSTM, parent = torch.class('nn.ClLSTM', 'nn.ClRecurrent')
ClLSTM.gates, ClLSTM.states = 4, {'c0', 'h0'}

-- Forget gates start open, so that early gradients reach far back.
function ClLSTM:reset(std)
   parent.reset(self, std)
   self.bias:narrow(1, self.hidden_dim + 1, self.hidden_dim):fill(1)
   return self
end
