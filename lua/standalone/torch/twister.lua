-- The 32-bit Mersenne Twister (Matsumoto and Nishimura, 1998), over a state that LuaJIT compiles loops for.

local bit = require 'bit'
local ffi = require 'ffi'

local band, bor, bxor, lshift, rshift = bit.band, bit.bor, bit.bxor, bit.lshift, bit.rshift
local N, M = 624, 397

local twister = {}

-- The bytes of torch.getRNGState(), laid out as 64-bit Torch7 has them so that saved states pass both ways.
twister.State = ffi.typeof [[struct {
   uint64_t seed;
   int32_t left, seeded;
   uint32_t next, unused;
   struct { int32_t bits, unused; } words[624];
   double angle, radial, radius;
   int32_t hasSpareNormal;
}]]

function twister.seed(state, seed)
   ffi.fill(state, ffi.sizeof(state))
   state.seed, state.left, state.seeded = ffi.new('int64_t', seed), 1, 1
   local words = state.words
   words[0].bits = state.seed
   for i = 1, N - 1 do
      local previous = words[i - 1].bits
      words[i].bits = 1812433253LL * bxor(previous, rshift(previous, 30)) + i
   end
end

-- Whether drawing from a state that came from outside stays within its words.
function twister.isValid(state)
   return state.seeded == 1 and state.left >= 1 and state.next + state.left <= N + 1
end

local function twistWord(words, i, following, distant)
   local mixed = bor(band(words[i].bits, 0x80000000), band(words[following].bits, 0x7fffffff))
   words[i].bits = bxor(words[distant].bits, rshift(mixed, 1), band(bit.arshift(lshift(mixed, 31), 31), 0x9908b0df))
end

-- In three parts, so that no index needs a modulo.
local function twist(words)
   for i = 0, N - M - 1 do twistWord(words, i, i + 1, i + M) end
   for i = N - M, N - 2 do twistWord(words, i, i + 1, i + M - N) end
   twistWord(words, N - 1, 0, M - 1)
end

-- The next number, from 0 to 2^32 - 1.
function twister.draw(state)
   state.left = state.left - 1
   if state.left == 0 then
      twist(state.words)
      state.left, state.next = N, 0
   end
   local y = state.words[state.next].bits
   state.next = state.next + 1
   y = bxor(y, rshift(y, 11))
   y = bxor(y, band(lshift(y, 7), 0x9d2c5680))
   y = bxor(y, band(lshift(y, 15), 0xefc60000))
   -- The bit operations give signed results; flipping the sign bit makes the offset to unsigned a constant.
   return bxor(y, rshift(y, 18), 0x80000000) + 2^31
end

-- The next number in [0, 1).
function twister.unit(state)
   return twister.draw(state) * 2^-32
end

return twister
