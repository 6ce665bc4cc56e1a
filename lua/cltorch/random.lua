-- Random device tensors. `uniform` and `normal` draw from the host's generator, so that a seed gives the CPU's
-- initial weights. The rest draw on the device, from a key that its seed and the number of its earlier draws decide.
-- Under mpirun the rank has a part in that too.

local ffi = require 'ffi'
local aliasMethod = require 'clcore.aliasMethod'
local bulkRandom = require 'clcore.bulkRandom'
local elements = require 'clcore.elements'
local native = require 'cltorch_native'
local rank = require('cltorch.mpi.launcher').rank

local random = {}

-- `states` has an entry for each device that has drawn, and `host` for withRankStream.
local commonSeed, states = torch.initialSeed(), {}

-- Whether the CUDA alias is loaded, and the devices that the program has seeded itself since, or `all` of them.
local followsCutorch, ownSeeds = false, {}

local function currentState()
   local device = cltorch.getDevice()
   states[device] = states[device] or {seed = commonSeed, draws = 0}
   return states[device]
end

local function keyOf(state, draw)
   local key = native.internal.randomKey(state.seed, draw)
   return rank == 0 and key or native.internal.randomKey(key, rank)
end

local notedKeys

--- The key of the current device's next draw.
function random.key()
   local state = currentState()
   state.draws = state.draws + 1
   local key = keyOf(state, state.draws)
   if notedKeys then table.insert(notedKeys, key) end
   return key
end

--- Calls `work`, which must not raise an error. Gives a list of the keys that it drew, and its first two results.
function random.noteKeys(work, ...)
   local keys = {}
   notedKeys = keys
   local first, second = work(...)
   notedKeys = nil
   return keys, first, second
end

--- A list of the keys that the next `count` draws will have.
function random.nextKeys(count)
   local state, keys = currentState(), {}
   for i = 1, count do keys[i] = keyOf(state, state.draws + i) end
   return keys
end

function random.skipKeys(count)
   local state = currentState()
   state.draws = state.draws + count
end

--- Calls `work` while the host's generator gives numbers of this rank's own, and then puts the generator back.
function random.withRankStream(work)
   if not states.host then
      local generator = torch.Generator()
      torch.manualSeed(generator, native.internal.randomKey(commonSeed, rank) % 2 ^ 32)
      states.host = torch.getRNGState(generator)
   end
   local common = torch.getRNGState()
   torch.setRNGState(states.host)
   local done, result = pcall(work)
   states.host = torch.getRNGState()
   torch.setRNGState(common)
   if not done then error(result, 0) end
   return result
end

local function checkedSeed(name, seed)
   if tonumber(seed) and math.abs(seed) < math.huge then return math.floor(seed) end
   error(('cltorch.%s: the seed must be a finite number, not %s'):format(name, tostring(seed)), 3)
end

local function freshSeed()
   return torch.seed(torch.Generator())
end

function cltorch.manualSeed(seed)
   states[cltorch.getDevice()] = {seed = checkedSeed('manualSeed', seed), draws = 0}
   ownSeeds[cltorch.getDevice()] = followsCutorch
end

function cltorch.manualSeedAll(seed)
   commonSeed, states = checkedSeed('manualSeedAll', seed), {}
   ownSeeds.all = followsCutorch
end

function cltorch.initialSeed()
   return currentState().seed
end

function cltorch.seed()
   cltorch.manualSeed(freshSeed())
   return cltorch.initialSeed()
end

function cltorch.seedAll()
   cltorch.manualSeedAll(freshSeed())
   return commonSeed
end

local Saved = ffi.typeof 'struct { double seed, draws; }'

function cltorch.getRNGState()
   local bytes = torch.ByteTensor(ffi.sizeof(Saved))
   ffi.copy(bytes:data(), Saved(currentState()), ffi.sizeof(Saved))
   return bytes
end

function cltorch.setRNGState(bytes)
   local saved = Saved(0, -1)
   if torch.typename(bytes) == 'torch.ByteTensor' and bytes:nElement() == ffi.sizeof(saved) then
      local dense = bytes:contiguous()
      ffi.copy(saved, dense:data(), ffi.sizeof(saved))
   end
   -- Read as they are, arbitrary bytes could be a NaN that LuaJIT takes for one of its own objects.
   local words = ffi.cast('uint64_t *', saved)
   if words[0] % 2ULL^63 >= 0x7FF0000000000000ULL or words[1] >= 0x4330000000000000ULL then
      error('cltorch.setRNGState: expected a ByteTensor from cltorch.getRNGState()', 2)
   end
   states[cltorch.getDevice()] = {seed = saved.seed, draws = saved.draws}
   ownSeeds[cltorch.getDevice()] = followsCutorch
end

-- Seeding the host's default generator seeds the devices too, except those that cutorch's functions have seeded.
local function followHost()
   states.host = nil
   if ownSeeds.all then return end
   commonSeed = torch.initialSeed()
   for device in pairs(states) do
      if not ownSeeds[device] then states[device] = nil end
   end
end

for _, name in ipairs{'manualSeed', 'seed'} do
   local seedHost = torch[name]
   local function seedDevices(given, ...)
      if torch.typename(given) ~= 'torch.Generator' then followHost() end
      return ...
   end
   torch[name] = function(...) return seedDevices((...), seedHost(...)) end
end

local function isGenerator(value)
   return torch.typename(value) == 'torch.Generator'
end

-- A torch.Generator, in front or after the result, supplies the key in place of the device's state.
local function keyed(name)
   local draw = native.keyed[name]
   return function(...)
      local first, second = ...
      if isGenerator(first) then return draw(torch.random(first), select(2, ...)) end
      if isGenerator(second) then return draw(torch.random(second), first, select(3, ...)) end
      return draw(random.key(), ...)
   end
end

local drawsOnDevice = os.getenv 'CLTORCH_DEVICE_RANDOM' == '1'

--- With true, `uniform` and `normal` draw on the device too. That is far quicker, and gives other numbers for a seed.
function cltorch.setDeviceRandom(enabled)
   drawsOnDevice = enabled and enabled ~= 0
end

--- For the CUDA alias: from now on the device draws everything, and keeps a seed that it was given itself.
function random.followCutorch()
   followsCutorch, drawsOnDevice = true, true
end

local function fromHost(name, element)
   local onDevice = keyed(name)
   return function(self, ...)
      if drawsOnDevice then return onDevice(self, ...) end
      if bulkRandom(name, self, ...) then return self end
      local isDouble = element.host == 'Double' or torch.getdefaulttensortype() == 'torch.DoubleTensor'
      local values = isDouble and torch.DoubleTensor() or torch.FloatTensor()
      return self:copy(values[name](values:resize(self:nElement()), ...))
   end
end

local isChecked = setmetatable({}, {__mode = 'k'})

-- Where each category is its own alias, all are drawn alike, so unequal chances cannot be meant.
local function checkAliasTable(aliases, chances)
   local own = aliases:dim() == 1 and aliases:double():equal(torch.DoubleTensor():range(1, aliases:nElement()))
   if own and chances:max() - chances:min() > 1e-3 * chances:max() then
      error('multinomialAlias: the table has plain weights and no aliases: give them to multinomialAliasSetup', 0)
   end
   isChecked[aliases] = true
end

local function aliasDraw(result, ...)
   local aliases, chances = select(-2, ...)
   if not isChecked[aliases] then checkAliasTable(aliases, chances) end
   local isLong = getmetatable(aliases) == torch.getmetatable 'torch.ClLongTensor'
   if not isLong then aliases = aliases:nElement() < 2^24 and aliases:cl() or aliases:clLong() end
   chances = chances:cl()
   if isGenerator((...)) then return aliasMethod.draw(result, aliases, chances, (...)) end
   return aliasMethod.draw(result, aliases, chances)
end

local function aliasSetup(weights, aliases, chances)
   local needsLongs = followsCutorch or weights:nElement() >= 2^24
   aliases = aliases or (needsLongs and torch.ClLongTensor or torch.ClTensor)()
   aliases, chances = aliasMethod.setUp(weights, aliases, chances or torch.ClTensor())
   if followsCutorch then aliasMethod.countFromZero(aliases, chances) end
   isChecked[aliases] = true
   return aliases, chances
end

local SIZED = {uniform = 'rand', normal = 'randn'}

for element, Tensor in elements.classes 'device' do
   local function define(name, method)
      Tensor[name], Tensor.torch[name] = method, method
   end

   for name in ('bernoulli cauchy exponential geometric logNormal normal random uniform'):gmatch '%S+' do
      local fill = (SIZED[name] and fromHost or keyed)(name, element)
      Tensor[name] = fill
      -- With a device class as the default type, torch.uniform() comes here, and must still give a number.
      Tensor.torch[name] = function(...)
         return (torch.isTensor((...)) and fill or torch.DoubleTensor.torch[name])(...)
      end
   end

   for name, sized in pairs(SIZED) do
      local function make(result, first, ...)
         if isGenerator(first) then return Tensor[name](result:resize(...), first) end
         return Tensor[name](result:resize(first, ...))
      end
      define(sized, function(...)
         if getmetatable((...)) == Tensor then return make(...) end
         return make(Tensor.new(), ...)
      end)
   end

   local permute = keyed 'randperm'
   define('randperm', function(...)
      local first, second = ...
      if torch.isTensor(first) or torch.isTensor(second) then return permute(...) end
      return permute(Tensor.new(), ...)
   end)
   define('multinomial', keyed 'multinomial')
   define('multinomialAliasSetup_', aliasSetup)
   define('multinomialAlias_', aliasDraw)
end

-- The host's own goes straight to DoubleTensor.
local hostAlias = rawget(torch, 'multinomialAlias')
function torch.multinomialAlias(result, state)
   if type(state) == 'table' and elements.isOnDevice(state[2]) then return aliasDraw(result, state[1], state[2]) end
   return assert(hostAlias, 'multinomialAlias: the table must be on the device, in this Torch7')(result, state)
end

torch.multinomialAliasSetup = rawget(torch, 'multinomialAliasSetup') or function(weights, state)
   state = state or {}
   state[1], state[2] = aliasSetup(weights, state[1], state[2])
   return state
end

return random
