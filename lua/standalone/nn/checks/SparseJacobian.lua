-- For an input of {feature, value} rows, of which only the values vary.

local function values(input)
   return input:select(input:dim(), 2)
end

-- A gradInput has the input's rows, or lists every feature for each sample. Gives nothing if the module computes none.
local function gradientOf(gradInput, input)
   if type(gradInput) == 'table' then gradInput = gradInput[1] end
   if not gradInput then return end
   if gradInput:isSameSizeAs(input) then return values(gradInput) end
   return values(gradInput):gather(input:dim() - 1, input:select(input:dim(), 1):long())
end

return require('nn.checks.derivatives')(values, gradientOf)
