-- torch.Generator, the default one, and their seeds and states.

local ffi = require 'ffi'
local native = require 'cltorch_native'
local twister = require 'torch.twister'

local STATE_BYTES = ffi.sizeof(twister.State)

local Generator = torch.class 'torch.Generator'

function Generator:__init()
   self._state = twister.State()
   torch.seed(self)
end

-- Takes the optional generator off the front of an argument list; gives its state and the other arguments.
local function stateAndArguments(...)
   if torch.typename((...)) == 'torch.Generator' then return (...)._state, select(2, ...) end
   return torch._gen._state, ...
end

function torch.manualSeed(...)
   local state, seed = stateAndArguments(...)
   twister.seed(state, tonumber(seed) or error('torch.manualSeed: a number expected, got ' .. torch.type(seed), 2))
end

function torch.seed(...)
   local seed = native.standalone.entropy()
   twister.seed(stateAndArguments(...), seed)
   return seed
end

function torch.initialSeed(...)
   return tonumber(ffi.cast('int64_t', stateAndArguments(...).seed))
end

function torch.getRNGState(...)
   local bytes = torch.ByteTensor(STATE_BYTES)
   ffi.copy(bytes:data(), stateAndArguments(...), STATE_BYTES)
   return bytes
end

function torch.setRNGState(...)
   local state, bytes = stateAndArguments(...)
   if torch.typename(bytes) ~= 'torch.ByteTensor' or bytes:nElement() ~= STATE_BYTES or not bytes:isContiguous() then
      error(('torch.setRNGState: the ByteTensor of %d elements from torch.getRNGState expected'):format(STATE_BYTES), 2)
   end
   local given = twister.State()
   ffi.copy(given, bytes:data(), STATE_BYTES)
   if not twister.isValid(given) then error('torch.setRNGState: the state is corrupt', 2) end
   ffi.copy(state, given, STATE_BYTES)
   return bytes
end

function Generator:write(file)
   file:writeByte(torch.getRNGState(self):storage())
end

function Generator:read(file)
   self._state = twister.State()
   torch.setRNGState(self, torch.ByteTensor(file:readByte(STATE_BYTES)))
end

torch._gen = torch.Generator()

return {stateAndArguments = stateAndArguments}
