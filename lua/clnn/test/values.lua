-- Test data from a formula, so that it is the same on every machine and needs no storing, and comparisons of results.

local values = {}

local MODULUS = 2^31 - 1

--- Returns `draw(sizes, low, high)`, which makes DoubleTensors of numbers that a float holds exactly.
function values.source(seed)
   local state = seed * 7919 + 12345
   return function(sizes, low, high)
      low, high = low or -1, high or 1
      local tensor = torch.DoubleTensor(unpack(sizes))
      local data = tensor:data()
      for i = 0, tensor:nElement() - 1 do
         state = state * 48271 % MODULUS
         data[i] = math.floor((low + (high - low) * state / MODULUS) * 2^18) / 2^18
      end
      return tensor
   end
end

--- A LongTensor of numbers from 1 to `limit`.
function values.indices(draw, sizes, limit)
   return draw(sizes, 1, limit + 1):long()
end

--- Applies `change` to each tensor of a tensor or nested list, keeping the nesting.
function values.map(value, change)
   if torch.isTensor(value) then return change(value) end
   if type(value) ~= 'table' then return value end
   local changed = {}
   for i, item in ipairs(value) do changed[i] = values.map(item, change) end
   return changed
end

function values.leaves(value)
   local list = {}
   values.map(value, function(tensor) list[#list + 1] = tensor end)
   return list
end

function values.sizes(tensor)
   local sizes = {}
   for dim = 1, tensor:dim() do sizes[dim] = tensor:size(dim) end
   return sizes
end

--- A contiguous copy on the host.
function values.snapshot(tensor)
   return tensor:dim() == 0 and torch.DoubleTensor() or torch.DoubleTensor(tensor:size()):copy(tensor)
end

--- The shape, the norm and three projections: a wrong element moves at least one of them.
function values.digest(tensor)
   local digest = {table.concat(values.sizes(tensor), 'x'), 0}
   if tensor:dim() == 0 then return digest end
   local draw = values.source(0)
   digest[2] = math.sqrt(tensor:dot(tensor))
   for i = 3, 5 do digest[i] = tensor:dot(draw(values.sizes(tensor))) end
   return digest
end

--- These two return nothing if the results agree, and otherwise say how they differ.
function values.digestsDiffer(got, wanted, tolerance)
   if got[1] ~= wanted[1] then return ('has size %s, not %s'):format(got[1], wanted[1]) end
   for i = 2, #wanted do
      local isClose = math.abs(got[i] - wanted[i]) <= tolerance * (wanted[2] + 0.1)
      if not isClose then return ('has %.7g for its checksum, not %.7g'):format(got[i], wanted[i]) end
   end
end

function values.tensorsDiffer(got, wanted, tolerance)
   local sizes, wantedSizes = table.concat(values.sizes(got), 'x'), table.concat(values.sizes(wanted), 'x')
   if sizes ~= wantedSizes then return ('has size %s, not %s'):format(sizes, wantedSizes) end
   if got:dim() == 0 then return end
   local a, b, allowed = got:data(), wanted:data(), tolerance * (math.max(wanted:max(), -wanted:min()) + 0.1)
   -- An infinite allowance would let anything pass.
   if allowed == math.huge then return 'is held against values that are not finite' end
   for i = 0, got:nElement() - 1 do
      local isClose = math.abs(a[i] - b[i]) <= allowed
      if not isClose then return ('has %.7g for element %d, not %.7g'):format(a[i], i + 1, b[i]) end
   end
end

return values
