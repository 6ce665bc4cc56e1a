-- Drives every entry point with generated arguments. Each call must return, or raise a string that is no panic.
-- Usage: th spec/runtime/fuzz.lua [calls for each function] [seed] [pattern of names]     FUZZ_TRACE=1 logs each call.

require 'clnn'

local CALLS, SEED, PATTERN = tonumber(arg[1] or 40), tonumber(arg[2] or 1), arg[3] or ''
-- These print, write files, take minutes, or change what later calls do.
local LEFT_OUT = 'test tune doctor about dumpProfiling dumpTimings saveTrace setTrace setProfiling setTiming '
   .. 'setEnableTiming setDetailedTimings setAddFinish __gc '
   .. 'apply_on_gpu apply2_on_gpu apply3_on_gpu map_on_gpu map2_on_gpu'

math.randomseed(SEED)
local random = math.random
local function pick(list) return list[random(#list)] end

local ODD_NUMBERS = {0, -1, -2, 0.5, 2.5, 7, 100, 2^24 + 1, 2^31, 2^32 + 1, 2^53, -2^40, 1e300, 1 / 0, -1 / 0, 0 / 0}
local function number() return random() < 0.8 and random(3) or pick(ODD_NUMBERS) end

-- Most tensors of a call have the same few sizes, so that many calls get past the shape checks.
local usual
local function shape()
   local sizes = {}
   for dim = 1, random() < 0.6 and usual.rank or random(5) do
      sizes[dim] = random() < 0.85 and usual.size or random(4)
   end
   return torch.LongStorage(sizes)
end

local function tensor(class)
   local host = torch.FloatTensor(shape()):zero()
   local wild = random() < 0.15
   host:apply(function() return wild and pick(ODD_NUMBERS) or random(2) end)
   local made = host:type(class or 'torch.ClTensor')
   local twists = {
      function() return made.new() end,
      function() return made:transpose(1, made:dim()) end,
      function() return made:narrow(1, 1, 1):expandAs(made) end,
      function() return made:unfold(1, made:size(1), 1) end,
      function() return class and made or made:free() or made end,
      function() return made:storage():resize(class and made:nElement() or 1) and made end,
   }
   usual.last = random() < 0.2 and pick(twists)() or made
   return usual.last
end

local makers = {
   ClTensor = function()
      return random() < 0.1 and torch.type(usual.last) == 'torch.ClTensor' and usual.last or tensor()
   end,
   ClStorage = function() return tensor():storage() or torch.ClStorage() end,
   ['any tensor'] = function() return tensor(pick{false, false, 'torch.LongTensor', 'torch.ByteTensor'} or nil) end,
   LongStorage = function() return random() < 0.8 and shape() or torch.LongStorage{pick{0, -1, 2^40}, 2} end,
   number = number,
   bool = function() return random() < 0.5 end,
   string = function() return pick{'', 'U', 'L', 'torch.FloatTensor', '\0\255'} end,
   table = function()
      return pick{{}, {number(), number()}, {{number(), number()}}, {{1}, {2, 3}}, {tensor(), tensor()}}
   end,
   other = function() return pick{math.abs, io.stdout, newproxy(), 1LL, nn.Identity()} end,
   none = function() end,
}
makers.sizes = function() return random() < 0.5 and number() or makers.LongStorage() end
local kinds = {}
for kind in pairs(makers) do kinds[#kinds + 1] = kind end
table.sort(kinds)

-- A native function lists its forms when it is given nonsense. One written in Lua gets an object and a few guesses.
local function formsOf(action, object)
   local forms = {}
   local _, message = pcall(action, print, print, print, print, print)
   for line in tostring(message):gmatch '\n  %(([^\n]*)%)' do
      local form = {}
      for slot in line:gmatch '[^,]+' do
         form[#form + 1] = {kind = slot:match '([%a ]+)%]?$':match '^ *(.*)', optional = slot:find '%['}
      end
      forms[#forms + 1] = form
   end
   local guess = {{kind = object}}
   for slot = 2, 5 do guess[slot] = {optional = true} end
   return #forms > 0 and forms or {guess}
end

local function arguments(form)
   usual = {rank = random(4), size = random(3)}
   local values, count, chaos = {}, 0, pick{0, 0, 0, 0.1, 0.5}
   for _, slot in ipairs(form) do
      if not (slot.optional and random() < 0.3) then
         local maker = random() >= chaos and makers[slot.kind or pick{'number', 'ClTensor'}] or makers[pick(kinds)]
         count = count + 1
         values[count] = maker()
      end
   end
   return values, count
end

local function show(values, count)
   local words = {}
   for i = 1, count do
      local isTensor = torch.isTensor(values[i])
      words[i] = isTensor and torch.type(values[i]) .. ' ' .. table.concat(values[i]:size():totable(), 'x')
         or type(values[i]) == 'number' and tostring(values[i]) or torch.type(values[i])
   end
   return table.concat(words, ', ')
end

local tried, refused, problems = 0, 0, {}

local function fuzz(name, action, object)
   local forms = formsOf(action, object)
   for _ = 1, CALLS do
      local values, count = arguments(pick(forms))
      local call = ('%s(%s)'):format(name, show(values, count))
      if os.getenv 'FUZZ_TRACE' then io.stderr:write(call, '\n') end
      local done, message = pcall(action, unpack(values, 1, count))
      local synchronized, late = pcall(cltorch.synchronize)
      tried, refused = tried + 1, refused + (done and synchronized and 0 or 1)
      if not done and (type(message) ~= 'string' or message:find 'please report it') then
         problems[#problems + 1] = call .. ': ' .. tostring(message)
      elseif not synchronized and not late:find 'out of range' then
         problems[#problems + 1] = call .. ', on the device: ' .. late
      end
   end
   assert(torch.ClTensor{1, 2}:add(1):sum() == 5, 'the device is unusable after ' .. name)
end

local Tensor = torch.getmetatable 'torch.ClTensor'
local functions = 0
for _, group in ipairs{
   {'ClTensor', Tensor, 'ClTensor'}, {'torch', Tensor.torch, 'ClTensor'}, {'THNN', Tensor.THNN, 'ClTensor'},
   {'ClStorage', torch.getmetatable 'torch.ClStorage', 'ClStorage'}, {'cltorch', cltorch, 'number'},
} do
   local prefix, members, object = unpack(group)
   for name, action in require('pl.tablex').sort(members) do
      local isLeftOut = (' ' .. LEFT_OUT .. ' '):find(' ' .. name .. ' ', 1, true)
      if type(action) == 'function' and not isLeftOut and (prefix .. '.' .. name):find(PATTERN) then
         functions = functions + 1
         fuzz(prefix .. '.' .. name, action, object)
      end
   end
end

io.write(('%d calls of %d functions, %d of them refused\n'):format(tried, functions, refused))
assert(#problems == 0, table.concat(problems, '\n'))
