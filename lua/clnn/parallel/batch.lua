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

-- The samples of each device, as {first, count}: as even as can be, and fewer parts than devices for a small batch.
function batch.shares(samples, devices)
   local shares, first = {}, 1
   for i = 1, math.min(samples, devices) do
      shares[i] = {first = first, count = math.ceil((samples - first + 1) / (devices - i + 1))}
      first = first + shares[i].count
   end
   return shares
end

-- A copy of one share on `device`, reusing `buffer`. A host tensor becomes one of `class`.
function batch.scatter(buffer, value, dim, share, device, class)
   if torch.isTensor(value) then
      local part = value:narrow(dim, share.first, share.count)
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
