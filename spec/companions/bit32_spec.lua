local support = require 'spec.support'
local bit32 = require 'companions.bit32'

describe('bit32', function()
   it("gives the results of Lua 5.2's manual", function()
      assert.same({0xFFFFFFFF, 0, 0, 0xF0, 0x80000001, 6},
         {bit32.band(), bit32.bor(), bit32.bxor(), bit32.band(-1, 0xFF, 0xFF0), bit32.bor(2^31, 2^32 + 1),
            bit32.bxor(1, 2, 5)})
      assert.same({0xFFFFFFFF, true, false}, {bit32.bnot(0), bit32.btest(3, 2), bit32.btest(4, 2)})
      assert.same({2^31, 0, 2, 1, 8},
         {bit32.lshift(1, 31), bit32.lshift(1, 32), bit32.lshift(8, -2), bit32.rshift(-1, 31), bit32.rshift(2, -2)})
      assert.same({0xF8000000, 0xFFFFFFFF, 0}, {bit32.arshift(2^31, 4), bit32.arshift(-5, 40), bit32.arshift(5, 40)})
      assert.same({3, 0xC0000000}, {bit32.lrotate(0x80000001, 1), bit32.rrotate(0x80000001, 33)})
      assert.same({0xB, 1, 0xA5C},
         {bit32.extract(0xABC, 4, 4), bit32.extract(-1, 31), bit32.replace(0xABC, 0x15, 4, 4)})
      assert.matches('within a word', support.raised(bit32.extract, 1, 30, 3))
   end)
end)
