-- The gradInput of a module that passes on some items of a table: `gradients[key]` where there is one, else zeros.
return function(module, input, gradients)
   local gradInput = torch.type(module.gradInput) == 'table' and module.gradInput or {}
   for key in pairs(gradInput) do
      if input[key] == nil then gradInput[key] = nil end
   end
   for key, item in pairs(input) do
      if gradients[key] then
         gradInput[key] = nn.utils.recursiveCopy(gradInput[key], gradients[key])
      else
         gradInput[key] = nn.utils.recursiveFill(nn.utils.recursiveResizeAs(gradInput[key], item), 0)
      end
   end
   module.gradInput = gradInput
   return gradInput
end
