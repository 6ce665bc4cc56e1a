-- Gathers many tensors into a few flat ones, since each transfer costs a wait whatever its size.
--
-- A bucket lists positions in a list of tensors, and has their number of elements as `count`. The functions that take
-- `space` keep a buffer in that table, which the next call overwrites.
local elements = require 'clcore.elements'

local buckets = {DEFAULT_BYTES = 8 * 2 ^ 20}

local function deviceOf(tensor)
   return elements.isOnDevice(tensor) and tensor:getDevice()
end

local function areAlike(a, b)
   return getmetatable(a) == getmetatable(b) and deviceOf(a) == deviceOf(b)
end

--- A module's gradients, without the gaps that parameters with none leave in the list.
function buckets.gradients(module)
   local list, _, gradients = {}, module:parameters()
   for i = 1, table.maxn(gradients or {}) do list[#list + 1] = gradients[i] end
   return list
end

--- nn.SparseLinear updates and zeroes only the features of its last input, unless it has counted several passes. Call
-- this where other gradients are added to a network's.
function buckets.markDense(module)
   if module.sparseUpdate then module.sparseUpdate = 2 end
   for _, child in ipairs(module.modules or {}) do buckets.markDense(child) end
end

--- The same string for tensors that are the same view, as shared weights are. Nothing for an empty tensor.
function buckets.identity(tensor)
   if tensor:nElement() == 0 then return nil end
   local layout = tensor:isContiguous() and tensor:nElement()
      or table.concat(tensor:size():totable(), 'x') .. ' ' .. table.concat(tensor:stride():totable(), 'x')
   return ('%.0f %d %s'):format(torch.pointer(tensor:storage()), tensor:storageOffset(), layout)
end

--- Buckets of at most `bytes`, but for a tensor that is larger alone. They start from the end of the list, as a
-- backward pass does. Each has one type and one device, and a view that recurs counts only at its first position.
-- Whether getParameters has flattened the tensors makes no difference.
function buckets.plan(tensors, bytes)
   local seen, distinct = {}, {}
   for position, tensor in ipairs(tensors) do
      local identity = buckets.identity(tensor)
      if identity and not seen[identity] then seen[identity], distinct[#distinct + 1] = true, position end
   end
   local plan, bucket = {}, nil
   for i = #distinct, 1, -1 do
      local tensor = tensors[distinct[i]]
      local fits = bucket and areAlike(tensor, tensors[bucket[1]])
         and (bucket.count + tensor:nElement()) * tensor:elementSize() <= (bytes or buckets.DEFAULT_BYTES)
      if not fits then
         bucket = {count = 0}
         table.insert(plan, bucket)
      end
      table.insert(bucket, 1, distinct[i])
      bucket.count = bucket.count + tensor:nElement()
   end
   return plan
end

local function follows(tensor, before)
   return tensor:isContiguous() and before:isContiguous()
      and tensor:storageOffset() == before:storageOffset() + before:nElement()
      and torch.pointer(tensor:storage()) == torch.pointer(before:storage())
end

-- A bucket's tensors, with neighbours in memory joined. After getParameters that leaves one.
local function partsOf(bucket, tensors)
   local parts = {}
   for _, position in ipairs(bucket) do
      local tensor, last = tensors[position], parts[#parts]
      if last and follows(tensor, last) then
         local length = torch.LongStorage{last:nElement() + tensor:nElement()}
         parts[#parts] = last.new(last:storage(), last:storageOffset(), length)
      else
         table.insert(parts, tensor)
      end
   end
   return parts
end

-- A vector of the type of `like`, and in its place.
local function buffer(space, like, count)
   if not (space.flat and areAlike(space.flat, like)) then
      local device = deviceOf(like)
      space.flat = device and cltorch.withDevice(device, function() return like.new(count) end) or like.new(count)
   end
   return space.flat:resize(count)
end

-- Calls `visit` with each part and the slice of `flat` that stands for it.
local function eachPart(parts, flat, visit)
   local first = 1
   for _, part in ipairs(parts) do
      visit(part, flat:narrow(1, first, part:nElement()))
      first = first + part:nElement()
   end
end

--- A bucket's values as one vector beside them.
function buckets.pack(bucket, tensors, space)
   local packed = buffer(space, tensors[bucket[1]], bucket.count)
   eachPart(partsOf(bucket, tensors), packed, function(part, slice) slice:copy(part) end)
   return packed
end

--- A copy of a vector, beside it.
function buckets.duplicate(flat)
   return buffer({}, flat, flat:nElement()):copy(flat)
end

--- Copies a bucket's values to `flat`, a vector of any type anywhere, in one transfer.
function buckets.read(flat, bucket, tensors, space)
   local parts = partsOf(bucket, tensors)
   return flat:copy(#parts == 1 and parts[1] or buckets.pack(bucket, tensors, space))
end

--- The reverse of `read`.
function buckets.write(flat, bucket, tensors, space)
   local parts = partsOf(bucket, tensors)
   if #parts == 1 then return parts[1]:copy(flat) end
   eachPart(parts, buffer(space, parts[1], bucket.count):copy(flat), function(part, slice) part:copy(slice) end)
end

--- Moves a bucket's values to a vector beside them, and leaves zeros. Elements that two tensors share move once.
function buckets.take(bucket, tensors, space)
   local packed = buffer(space, tensors[bucket[1]], bucket.count)
   eachPart(partsOf(bucket, tensors), packed, function(part, slice)
      slice:copy(part)
      part:zero()
   end)
   return packed
end

--- Adds `flat`, a vector anywhere, to a bucket's tensors, in one transfer.
function buckets.add(flat, bucket, tensors, space)
   local parts = partsOf(bucket, tensors)
   if not areAlike(flat, parts[1]) then flat = buffer(space, parts[1], bucket.count):copy(flat) end
   eachPart(parts, flat, function(part, slice) part:add(slice:view(part:size())) end)
end

return buckets
