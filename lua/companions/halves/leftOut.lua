-- Stands where a rock's native library would be, when cltorch-rock has left that out. The rock loads, and its plain Lua
-- works. A call into the library raises an error that names it.

require 'cltorch.torch'
local elements = require 'clcore.elements'
local isTried = require 'companions.halves.isTried'
local whenLoaded = require 'cltorch.whenLoaded'

local libraries = {}

local function absent(name, where)
   return function()
      error(('%s is missing. cltorch-rock left out %s: native code that needs Torch7 or CUDA'):format(name, where), 2)
   end
end

-- Layers look for their C in the table `nn` of a tensor's class, under names such as `HSM_updateOutput`.
local function explainLayers(place)
   for _, Tensor in elements.classes(place) do
      local functions = rawget(Tensor, 'nn') or {}
      rawset(Tensor, 'nn', functions)
      if not getmetatable(functions) then
         setmetatable(functions, {__index = function(_, name)
            return tostring(name):find '^%u%w*_%l' and absent(name, table.concat(libraries, ' and ')) or nil
         end})
      end
   end
end

---@param library string its module's name
---@return table
return function(library)
   -- A program that tries the library has another way, and must take it. The module's chunk made a tail call.
   if isTried(1) then
      package.loaded[library] = nil -- `require` has marked it as loading
      error(('%s is native code that needs Torch7 or CUDA'):format(library), 0)
   end
   table.insert(libraries, library)
   -- By Torch's custom, libname makes the global table that holds the classes of the rock `name`.
   local rock = library:match '^lib([%w_]+)$'
   if rock and rawget(_G, rock) == nil then rawset(_G, rock, {}) end
   explainLayers 'host'
   whenLoaded('clnn', function() explainLayers 'device' end)
   return setmetatable({}, {__index = function(_, name) return absent(tostring(name), library) end})
end
