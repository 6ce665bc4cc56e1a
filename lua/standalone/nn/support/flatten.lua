-- Moves tensors into one storage, keeping whatever memory they share and leaving out what none of them uses.

local function lastOffset(tensor)
   local last = tensor:storageOffset()
   for dim = 1, tensor:dim() do last = last + (tensor:size(dim) - 1) * tensor:stride(dim) end
   return last
end

-- The tensors of each storage, the storages in order of first use.
local function groupByStorage(tensors)
   local groups, groupOf, seen = {}, {}, {}
   for _, tensor in ipairs(tensors) do
      if tensor:dim() > 0 and not seen[torch.pointer(tensor)] then
         seen[torch.pointer(tensor)] = true
         local key = torch.pointer(tensor:storage())
         if not groupOf[key] then
            groupOf[key] = {storage = tensor:storage()}
            table.insert(groups, groupOf[key])
         end
         table.insert(groupOf[key], tensor)
      end
   end
   return groups
end

-- Ranges of storage, each with the overlapping tensors that lie in it.
local function usedRanges(tensors)
   local ranges = {}
   for _, group in ipairs(groupByStorage(tensors)) do
      table.sort(group, function(a, b) return a:storageOffset() < b:storageOffset() end)
      local range
      for _, tensor in ipairs(group) do
         if not range or tensor:storageOffset() > range.last then
            range = {storage = group.storage, first = tensor:storageOffset(), last = 0}
            table.insert(ranges, range)
         end
         range.last = math.max(range.last, lastOffset(tensor))
         table.insert(range, tensor)
      end
   end
   return ranges
end

return function(tensors)
   if not tensors or #tensors == 0 then return torch.Tensor() end
   for _, tensor in ipairs(tensors) do
      if torch.type(tensor) ~= torch.type(tensors[1]) then
         error(('cannot flatten parameters of two types, %s and %s'):format(torch.type(tensors[1]),
            torch.type(tensor)), 0)
      end
   end
   local ranges, total = usedRanges(tensors), 0
   for _, range in ipairs(ranges) do total = total + range.last - range.first + 1 end

   local flat, position = tensors[1].new(total), 1
   for _, range in ipairs(ranges) do
      local length = range.last - range.first + 1
      flat:narrow(1, position, length):copy(flat.new():set(range.storage, range.first, torch.LongStorage{length}))
      for _, tensor in ipairs(range) do
         tensor:set(flat:storage(), position + tensor:storageOffset() - range.first, tensor:size(), tensor:stride())
      end
      position = position + length
   end
   return flat
end
