-- In training, zeroes each element with probability p, and scales the rest by 1 / (1 - p).

local Dropout, parent = torch.class('nn.Dropout', 'nn.Module')

-- With `v1` the outputs are scaled down in evaluation rather than up in training.
function Dropout:__init(p, v1, inplace, stochasticInference)
   parent.__init(self)
   self:setp(p or 0.5)
   self.v2, self.inplace, self.stochastic_inference = not v1, inplace, stochasticInference or false
   self.train, self.noise = true, torch.Tensor()
end

function Dropout:setp(p)
   p = tonumber(p) or p
   if type(p) ~= 'number' or p < 0 or p >= 1 then
      error(('%s: the probability must be at least 0 and below 1, got %s'):format(torch.type(self), tostring(p)), 0)
   end
   self.p = p
end

local function drops(self)
   return self.p > 0 and (self.train or self.stochastic_inference)
end

local function apply(self, result, source)
   if self.inplace then result:set(source) end
   if drops(self) then return result:cmul(source, self.noise) end
   return result:mul(source, self.v2 and 1 or 1 - self.p)
end

function Dropout:updateOutput(input)
   if drops(self) then
      self.noise:resizeAs(input):bernoulli(1 - self.p)
      if self.v2 then self.noise:div(1 - self.p) end
   end
   return apply(self, self.output, input)
end

function Dropout:updateGradInput(_, gradOutput)
   return apply(self, self.gradInput, gradOutput)
end

function Dropout:clearState()
   return parent.clearState(nn.utils.clear(self, 'noise'))
end

function Dropout:__tostring__()
   return ('%s(%f)'):format(torch.type(self), self.p)
end
