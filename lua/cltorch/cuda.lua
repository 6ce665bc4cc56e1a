-- `require 'cltorch.cuda'` makes the names of cutorch and cunn mean cltorch's and clnn's, for scripts and checkpoints.
-- The tensors remain ClTensors, and say so when asked for their type.

require 'cltorch'
local bridge = require 'cltorch.bridge'

if package.loaded.cutorch or torch.getmetatable 'torch.CudaTensor' then
   error('cltorch.cuda cannot stand in for cutorch, as the real one is loaded; plain cltorch works beside it', 0)
end

local Tensor, Storage = torch.getmetatable 'torch.ClTensor', torch.getmetatable 'torch.ClStorage'
local INTEGERS = {'Byte', 'Char', 'Short', 'Int', 'Long'}

local aliases, conversions = {}, {}
for _, element in ipairs{'', unpack(INTEGERS)} do
   for _, kind in ipairs{'Tensor', 'Storage'} do
      aliases['torch.Cuda' .. element .. kind] = 'torch.Cl' .. kind
      torch['Cuda' .. element .. kind] = torch['Cl' .. kind]
   end
   conversions[#conversions + 1] = 'cuda' .. element
end

-- Makes a function take the aliases as its first argument, or its second.
local function translate(owner, key, position)
   local plain = owner[key]
   if position == 1 then
      owner[key] = function(name, ...) return plain(aliases[name] or name, ...) end
   else
      owner[key] = function(first, name, ...) return plain(first, aliases[name] or name, ...) end
   end
end

for _, key in ipairs{'getmetatable', 'getconstructortable', 'factory', 'setdefaulttensortype'} do
   translate(torch, key, 1)
end
translate(torch, 'isTypeOf', 2)
translate(Tensor, 'type', 2)
for _, element in ipairs{'Cl', unpack(bridge.elements)} do
   local class = torch.getmetatable('torch.' .. element .. 'Tensor')
   for _, name in ipairs(conversions) do class[name] = class.cl end
end

-- In a file, a CUDA storage of integers holds what the CPU's storage of that type would.
local storedAs, plainFactory, plainRead = setmetatable({}, {__mode = 'k'}), torch.factory, Storage.read

function torch.factory(name)
   local element = aliases[name] and name:match '^torch%.Cuda(%a+)Storage$'
   return element and function()
      local storage = Storage.new()
      storedAs[storage] = element
      return storage
   end or plainFactory(name)
end

function Storage:read(file, ...)
   if not storedAs[self] then return plainRead(self, file, ...) end
   local integers = torch[storedAs[self] .. 'Storage']()
   integers:read(file)
   local values = torch.DoubleTensor(torch.DoubleStorage(integers:size()):copy(integers))
   if values:nElement() > 0 and values:ne(values:float():double()):any() then
      error('cltorch.cuda: the file holds CUDA integers past 2^24, which a ClTensor cannot hold', 0)
   end
   self:resize(integers:size()):copy(integers)
end

-- To cutorch, geometric's p is the chance of stopping; to Torch's CPU and to cltorch it is that of going on.
for _, owner in ipairs{Tensor, Tensor.torch} do
   local plain = owner.geometric
   function owner.geometric(...)
      local arguments, last = {...}, select('#', ...)
      if torch.isTensor((...)) and type(arguments[last]) == 'number' then arguments[last] = 1 - arguments[last] end
      return plain(unpack(arguments, 1, last))
   end
end

local cutorch = setmetatable({hasHalf = false}, {__index = cltorch})
function cutorch.hasFastHalfInstructions() return false end
for _, element in ipairs{'', 'Float', 'Double', unpack(INTEGERS)} do
   cutorch['createCudaHost' .. element .. 'Tensor'] = torch[(element == '' and 'Float' or element) .. 'Tensor'].new
end
_G.cutorch, package.loaded.cutorch = cutorch, cutorch

local function loadCunn()
   _G.cunn = require 'clnn'
   translate(nn.utils, 'recursiveType', 2)
   for _, class in ipairs{nn.Module, nn.Criterion} do
      translate(class, 'type', 2)
      class.cuda = class.cl
   end
   return _G.cunn
end

-- Where clnn is missing, only a script that asks for cunn hears of it.
package.preload.cunn = loadCunn
if package.loaded.clnn or package.searchpath('clnn', package.path) then require 'cunn' end

return cutorch
