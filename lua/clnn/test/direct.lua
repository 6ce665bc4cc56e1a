-- Makes a module, or a criterion, of plain THNN calls, so that an operation is checked where nn lacks its class.
--
--   parameters    the sizes of `weight` and, if there is one, of `bias`
--   forward       function(THNN, self, input, target) sets self.output, or for a criterion self.loss
--   backward      function(THNN, self, input, gradOutput or target) sets self.gradInput
--   accumulate    function(THNN, self, input, gradOutput, scale)
--   methods       further methods of the module, each a function(THNN, self, ...)
--   criterion     true for one
--
-- `self.buffer`, `self.buffer2` and `self.indices` are spare ClTensors.

return function(description)
   local self, THNN = description.criterion and nn.Criterion() or nn.Module(), torch.ClTensor.THNN
   self.buffer, self.buffer2, self.indices = torch.Tensor(), torch.Tensor(), torch.Tensor()
   self.loss = description.criterion and torch.Tensor(1)
   for i, sizes in ipairs(description.parameters or {}) do
      self[i == 1 and 'weight' or 'bias'] = torch.Tensor(unpack(sizes))
      self[i == 1 and 'gradWeight' or 'gradBias'] = torch.Tensor(unpack(sizes))
   end

   function self.updateOutput(_, input, target)
      description.forward(THNN, self, input, target)
      return self.loss and self.loss[1] or self.output
   end
   function self.updateGradInput(_, input, gradOutput)
      if description.backward then description.backward(THNN, self, input, gradOutput) end
      return self.gradInput
   end
   function self.accGradParameters(_, input, gradOutput, scale)
      if description.accumulate then description.accumulate(THNN, self, input, gradOutput, scale) end
   end
   for name, method in pairs(description.methods or {}) do
      self[name] = function(_, ...) return method(THNN, self, ...) end
   end
   return self
end
