-- The two names of each of the device's classes: cltorch's and cutorch's. One of them is current, and is what
-- `torch.type` gives. A file may hold either.

local elements = require 'clcore.elements'
local whenLoaded = require 'cltorch.whenLoaded'

local names = {}

--- For each class of tensors and of storages: its metatable as `class`, and the names `cl` and `cuda`.
names.all = {}

local classOf = {}
for _, element in ipairs(elements.all) do
   for _, kind in ipairs{'Tensor', 'Storage'} do
      local cl = 'torch.' .. element.device .. kind
      local entry = {class = torch.getmetatable(cl), cl = cl, cuda = cl:gsub('%.Cl', '.Cuda')}
      table.insert(names.all, entry)
      classOf[entry.cl], classOf[entry.cuda] = entry.class, entry.class
   end
end

local registry = debug.getregistry()

--- Whether CUDA's names belong to the real cutorch.
function names.areTaken()
   local class = registry['torch.CudaTensor']
   return class ~= nil and class ~= classOf['torch.ClTensor']
end

--- The current name of the class that has this one. Any other value is returned as it is.
function names.current(name)
   local class = classOf[name]
   return class and not names.areTaken() and class.__typename or name
end

--- Makes the function `owner[key]` take either name as its first argument, or its second.
function names.accept(owner, key, position)
   local plain, current = owner[key], names.current
   if position == 1 then
      owner[key] = function(name, ...) return plain(current(name), ...) end
   else
      owner[key] = function(first, name, ...) return plain(first, current(name), ...) end
   end
end

local function withCurrentNames(convert)
   return function(module, name, ...)
      if name then return convert(module, names.current(name), ...) end
      return names.current(convert(module))
   end
end

local modulesFollow = false

--- Has nn take either name and give the current one. A module keeps the name that it was converted or saved under.
function names.acceptInModules()
   if modulesFollow then return end
   modulesFollow = true
   whenLoaded('nn', function(nn)
      names.accept(nn.utils, 'recursiveType', 2)
      -- A class with a method of its own may have kept hold of its parent's, so each is wrapped.
      for class, className in pairs(registry) do
         local isLayer = type(class) == 'table' and type(className) == 'string' and className:find 'nn%.'
         if isLayer and rawget(class, 'type') then class.type = withCurrentNames(class.type) end
      end
   end)
end

-- torch.load asks this for each class that a file names.
local factory = torch.factory
function torch.factory(name)
   local current = names.current(name)
   if current ~= name then
      names.acceptInModules()
      -- There is no real cutorch on the standalone host, so a program may go on to use the file's names.
      if torch._standalone then require 'cltorch.cuda.synonyms' end
   end
   return factory(current)
end

return names
