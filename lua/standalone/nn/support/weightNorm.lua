-- A weight whose rows are `g * v / |v|`, for a module with the fields v, g, gradV and gradG.
local weightNorm = {}

function weightNorm.lengths(rows, eps)
   return torch.cmul(rows, rows):sum(2):add(eps):sqrt()
end

function weightNorm.rows(module, eps)
   return torch.cmul(module.v, torch.cdiv(module.g, weightNorm.lengths(module.v, eps)):expandAs(module.v))
end

-- Adds to gradV and gradG, given the gradient of the rows.
function weightNorm.accumulate(module, gradient, eps)
   local v = module.v
   local lengths = weightNorm.lengths(v, eps)
   local along = torch.cmul(gradient, v):sum(2):cdiv(lengths)
   module.gradG:add(along)
   local across = torch.cmul(v, along:cdiv(lengths):expandAs(v)):mul(-1):add(gradient)
   module.gradV:addcmul(across, torch.cdiv(module.g, lengths):expandAs(v))
end

function weightNorm.parameters(module)
   return {module.v, module.g, module.bias}, {module.gradV, module.gradG, module.gradBias}
end

return weightNorm
