-- For an input of {feature, value} rows, of which only the values vary.

local function values(input)
   return input:select(input:dim(), 2)
end

-- A gradInput lists every feature, for each sample. Gives nothing if the module computes none.
local function gradientOf(gradInput, input)
   if type(gradInput) == 'table' then gradInput = gradInput[1] end
   if not gradInput then return end
   return values(gradInput):gather(input:dim() - 1, input:select(input:dim(), 1):long())
end

return require('nn.checks.derivatives')(values, gradientOf)
