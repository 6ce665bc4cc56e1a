-- What sets one element type apart from the others. Each case is given the type's entry and its class on the device.

local compare = require 'cltorch.test.compare'
local elements = require 'clcore.elements'

local D = torch.DoubleTensor

-- What a tensor of each type holds once it has been given these. Integers are cut short and wrap around, as in C.
local GIVEN = {-1.75, 2.5, 300, 2049, -40000, 2^24 + 1}
local HELD = {
   Byte = {255, 2, 44, 1, 192, 1},
   Char = {-1, 2, 44, 1, -64, 1},
   Short = {-1, 2, 300, 2049, 25536, 1},
   Int = {-1, 2, 300, 2049, -40000, 2^24 + 1},
   Long = {-1, 2, 300, 2049, -40000, 2^24 + 1},
   Float = {-1.75, 2.5, 300, 2049, -40000, 2^24},
   Double = GIVEN,
   Half = {-1.75, 2.5, 300, 2048, -40000, math.huge},
}

local function conversions(element, Tensor)
   compare(Tensor(GIVEN), D(HELD[element.host]), 0, 'the values from a table')
   local small = Tensor{0, 1, 100, 7}
   for _, other in ipairs(elements.all) do
      if other.host ~= 'Double' or cltorch.hasDoubles() then
         local onDevice = torch[other.device .. 'Tensor'](GIVEN)
         local expected = Tensor(HELD[other.host])
         -- What an integer makes of infinity is left open.
         local count = other.host == 'Half' and #GIVEN - 1 or #GIVEN
         local converted = onDevice[element.method](onDevice)
         compare(converted:sub(1, count), expected:sub(1, count), 0, 'a copy from ' .. other.host)
         compare(small[other.method](small) + 1, D{1, 2, 101, 8}, 0, 'a copy to ' .. other.host)
      end
   end
end

local function files(element, Tensor)
   if not torch[element.host .. 'Tensor'] then return 'skipped', 'this Torch7 has no HalfTensor' end
   local matrix = Tensor{{1, 2, 3}, {10, 100, 13}}
   for _, format in ipairs{'binary', 'ascii'} do
      local copies = torch.deserialize(torch.serialize({matrix, matrix:t()[2]}, format), format)
      assert(torch.type(copies[1]) == torch.type(matrix), 'the type must be kept')
      copies[2]:fill(7)
      compare(copies[1], D{{1, 7, 3}, {10, 7, 13}}, 0, 'a tensor from a file in ' .. format)
   end
   local text = tostring(matrix)
   assert(text:find('  10  100   13\n[' .. torch.type(matrix) .. ' of size 2x3]', 1, true), text)
end

return {{'conversions', conversions}, {'files', files}}
