-- Packed sequences: {rows, batches}. The rows are those of the first step, then of the second and so on, and
-- `batches[t]` is how many sequences reach step t. The longest sequences come first.

local packing = {}

--- The two parts of a packed input, or of a 3D one as if it were packed.
function packing.toRows(input, isBatchFirst)
   if not torch.isTensor(input) then return input[1], input[2] end
   if input:dim() ~= 3 then return nil end
   local steps, batches = isBatchFirst and input:transpose(1, 2) or input, {}
   for step = 1, steps:size(1) do batches[step] = steps:size(2) end
   return steps:contiguous():view(-1, input:size(3)), batches
end

--- Rows in the form that `input` has. Those of a packed input stay as they are.
function packing.fromRows(rows, input, isBatchFirst)
   if not torch.isTensor(input) then return rows end
   local steps = rows:view(input:size(isBatchFirst and 2 or 1), -1, rows:size(2))
   return isBatchFirst and steps:transpose(1, 2):contiguous() or steps
end

-- For a list that never rises: how many of its numbers are at least 1, at least 2, and so on.
local function conjugate(counts)
   local result = {}
   for index, count in ipairs(counts) do
      if count < 1 or count > (counts[index - 1] or count) then
         error('cudnn.RNN: the lengths must be positive, and sorted with the longest first', 0)
      end
      for level = 1, count do result[level] = index end
   end
   return result
end

function packing.pack(_, padded, lengths, isBatchFirst)
   local steps, batches, pieces = isBatchFirst and padded:transpose(1, 2) or padded, conjugate(lengths), {}
   for step, batch in ipairs(batches) do pieces[step] = steps[step]:narrow(1, 1, batch) end
   return {padded.new():cat(pieces, 1), batches}
end

function packing.pad(_, packed, isBatchFirst)
   local rows, batches, start = packed[1], packed[2], 1
   local steps = rows.new(#batches, batches[1], rows:size(2)):zero()
   for step, batch in ipairs(batches) do
      steps[step]:narrow(1, 1, batch):copy(rows:narrow(1, start, batch))
      start = start + batch
   end
   return isBatchFirst and steps:transpose(1, 2) or steps, conjugate(batches)
end

return packing
