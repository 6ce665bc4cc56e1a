-- `require 'cltorch.cuda'` makes the names of cutorch and cunn mean cltorch's and clnn's, for scripts and checkpoints.
-- The tensors remain cltorch's, and give their Cl names when asked for their type.

require 'cltorch'
local elements = require 'clcore.elements'

if package.loaded.cutorch or torch.getmetatable 'torch.CudaTensor' then
   error('cltorch.cuda cannot stand in for cutorch, as the real one is loaded; plain cltorch works beside it', 0)
end

local aliases, methodAliases = {}, {}
for _, element in ipairs(elements.all) do
   local cuda = element.device:gsub('^Cl', 'Cuda')
   for _, kind in ipairs{'Tensor', 'Storage'} do
      aliases['torch.' .. cuda .. kind] = 'torch.' .. element.device .. kind
      torch[cuda .. kind] = torch[element.device .. kind]
   end
   methodAliases[element.method:gsub('^cl', 'cuda')] = element.method
end

local function aliasConversions(class)
   for alias, method in pairs(methodAliases) do class[alias] = class[method] end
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

-- To cutorch, geometric's p is the chance of stopping; to Torch's CPU and to cltorch it is that of going on.
local function complementGeometric(owner)
   local plain = owner.geometric
   function owner.geometric(...)
      local arguments, last = {...}, select('#', ...)
      if torch.isTensor((...)) and type(arguments[last]) == 'number' then arguments[last] = 1 - arguments[last] end
      return plain(unpack(arguments, 1, last))
   end
end

for _, Tensor in elements.classes 'device' do
   translate(Tensor, 'type', 2)
   aliasConversions(Tensor)
   complementGeometric(Tensor)
   complementGeometric(Tensor.torch)
end

local cutorch = setmetatable({hasHalf = true}, {__index = cltorch})
function cutorch.hasFastHalfInstructions() return false end
for element, Tensor in elements.classes 'host' do
   aliasConversions(Tensor)
   -- Even an empty one has a storage.
   cutorch['createCudaHost' .. element.host .. 'Tensor'] = function(first, ...)
      return first and Tensor.new(first, ...) or Tensor.new(torch[element.host .. 'Storage']())
   end
end
cutorch.createCudaHostTensor = cutorch.createCudaHostFloatTensor
_G.cutorch, package.loaded.cutorch = cutorch, cutorch

local function loadCunn()
   _G.cunn = require 'clnn'
   translate(nn.utils, 'recursiveType', 2)
   for _, class in ipairs{nn.Module, nn.Criterion} do
      translate(class, 'type', 2)
      aliasConversions(class)
   end
   return _G.cunn
end

-- Where clnn is missing, only a script that asks for cunn hears of it.
package.preload.cunn = loadCunn
if package.loaded.clnn or package.searchpath('clnn', package.path) then require 'cunn' end

return cutorch
