-- Splits a batch, which may be nested tables of tensors, among devices and puts it together again.
local elements = require 'clcore.elements'
local placement = require 'clnn.parallel.placement'

local batch = {}

function batch.size(value, dim)
   if not torch.isTensor(value) then return batch.size(select(2, next(value)), dim) end
   if value:dim() < dim then
      error(('nn.DataParallelTable: cannot split a %dD tensor along dimension %d'):format(value:dim(), dim), 0)
   end
   return value:size(dim)
end

-- The samples of each device: `count` of them from `first`. The shares are as even as can be, and a small batch has
-- fewer shares than there are devices. Each also knows its `index` among the `parts`, and the number of `samples`.
function batch.shares(samples, devices)
   local shares, first, parts = {}, 1, math.min(samples, devices)
   for i = 1, parts do
      local count = math.ceil((samples - first + 1) / (parts - i + 1))
      shares[i] = {first = first, count = count, index = i, parts = parts, samples = samples}
      first = first + count
   end
   return shares
end

-- A tensor may have several rows for each sample, as a gradient with its steps flattened does. One of any other length
-- is split by its own length, as in cunn.
local function partOf(tensor, dim, share)
   local length = batch.size(tensor, dim)
   if length % share.samples == 0 then
      local rows = length / share.samples
      return tensor:narrow(dim, (share.first - 1) * rows + 1, share.count * rows)
   end
   if length < share.parts then
      error(('nn.DataParallelTable: cannot split a length of %d among %d devices'):format(length, share.parts), 0)
   end
   local own = batch.shares(length, share.parts)[share.index]
   return tensor:narrow(dim, own.first, own.count)
end

-- A copy of one share on `device`, reusing `buffer`. A host tensor becomes one of `class`.
function batch.scatter(buffer, value, dim, share, device, class)
   if torch.isTensor(value) then
      local part = partOf(value, dim, share)
      return placement.buffer(buffer, elements.isOnDevice(part) and part or class, device, part:size()):copy(part)
   end
   local result = {}
   for key, item in pairs(value) do
      result[key] = batch.scatter(torch.type(buffer) == 'table' and buffer[key], item, dim, share, device, class)
   end
   return result
end

-- The parts end to end on `device`, reusing `buffer`.
function batch.gather(buffer, parts, dim, device)
   if torch.isTensor(parts[1]) then
      local size, first = parts[1]:size(), 1
      for i = 2, #parts do size[dim] = size[dim] + parts[i]:size(dim) end
      buffer = placement.buffer(buffer, parts[1], device, size)
      for _, part in ipairs(parts) do
         buffer:narrow(dim, first, part:size(dim)):copy(part)
         first = first + part:size(dim)
      end
      return buffer
   end
   local result = {}
   for key in pairs(parts[1]) do
      local items = {}
      for i, part in ipairs(parts) do items[i] = part[key] end
      result[key] = batch.gather(torch.type(buffer) == 'table' and buffer[key], items, dim, device)
   end
   return result
end

return batch
