-- Random chains of conversions among the eight element types, with arithmetic between them. The device fuses a chain
-- into one kernel, and must still round, cut and wrap at each step. Plain Lua gives the exact values.

local ffi = require 'ffi'

local function toFloat(x) return tonumber(ffi.new('float[1]', x)[0]) end

-- 11 significant bits, with ties to even.
local function toHalf(x)
   local unit = 2 ^ (math.max(select(2, math.frexp(x)), -13) - 11)
   local units = math.floor(x / unit + 0.5)
   if units - x / unit == 0.5 and units % 2 == 1 then units = units - 1 end
   return units * unit
end

local function cut(x) return x < 0 and math.ceil(x) or math.floor(x) end

local function integer(method, bits, lowest)
   lowest = lowest or -2 ^ (bits - 1)
   local function wrap(x) return bits == 64 and x or (x - lowest) % 2 ^ bits + lowest end
   local function hold(x) return wrap(cut(x)) end
   return {method = method, lowest = lowest, highest = lowest + 2 ^ bits - 1, hold = hold}
end

local TYPES = {
   integer('clByte', 8, 0), integer('clChar', 8), integer('clShort', 16), integer('clInt', 32), integer('clLong', 64),
   {method = 'clHalf', isReal = true, hold = function(x) return toHalf(toFloat(x)) end},
   {method = 'cl', isReal = true, hold = toFloat},
   cltorch.hasDoubles() and {method = 'clDouble', isReal = true, hold = function(x) return x end} or nil,
}

-- A method, its argument, which every type holds exactly, and what it does to an element.
local OPERATIONS = {
   {'add', 100, function(x) return x + 100 end},
   {'csub', 57, function(x) return x - 57 end},
   {'mul', 3, function(x) return x * 3 end},
   {'div', 4, function(x) return x / 4 end},
}

-- Bounds, exact in halves, between which `to` holds every value. C leaves a real number out of range undefined.
local function safeRange(from, to)
   local isNarrow = from.highest and from.highest < 256
   if to.method == 'clHalf' and not isNarrow then return -16384, 16384 end
   if not from.isReal or to.isReal then return nil end
   return math.max(to.lowest, -16384), math.min(to.highest, 16384)
end

return function(seed)
   torch.manualSeed(seed)
   local start = torch.FloatTensor(7, 9):uniform(-300, 300)
   local tensor, values, current = start:cl():t(), start:t():contiguous():view(-1):totable(), TYPES[7]
   local history, kept = {}, {}
   local function expect(change)
      for i, value in ipairs(values) do values[i] = current.hold(change(value)) end
   end

   for _ = 1, 8 do
      local target = TYPES[torch.random(#TYPES)]
      local lowest, highest = safeRange(current, target)
      if lowest then
         tensor:clamp(lowest, highest)
         expect(function(value) return math.min(math.max(value, lowest), highest) end)
      end
      if target ~= current and torch.random(4) == 1 then table.insert(kept, {tensor, {unpack(values)}}) end
      tensor, current = tensor[target.method](tensor), target
      expect(function(value) return value end)
      table.insert(history, target.method)
      if torch.random(2) == 1 then
         local method, number, change = unpack(OPERATIONS[torch.random(#OPERATIONS)])
         tensor[method](tensor, number)
         expect(change)
         table.insert(history, method)
      end
   end

   table.insert(kept, {tensor, values})
   for _, pair in ipairs(kept) do
      for i, got in ipairs(torch.DoubleTensor(#values):copy(pair[1]):totable()) do
         assert(got == pair[2][i], ('seed %d, %s: element %d of a %s is %.17g, and should be %.17g'):format(seed,
            table.concat(history, ' '), i, torch.type(pair[1]), got, pair[2][i]))
      end
   end
end
