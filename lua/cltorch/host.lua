-- Returns `torch`: Torch7's when it is installed, and otherwise the standalone host's.

local function isInstalled(name)
   if package.loaded[name] then return true end
   for _, searcher in ipairs(package.loaders) do
      if type((searcher(name))) == 'function' then return true end
   end
   return false
end

-- Serves `require 'nn.Linear'` from standalone/nn/Linear.lua.
local function searchStandalone(name)
   local file = package.searchpath('standalone.' .. name, package.path)
   return file and assert(loadfile(file))
end

-- Torch7 is looked for, not tried, so that a broken one shows its own error.
if not isInstalled('torch') then
   if not package.searchpath('standalone.torch', package.path) then
      error('cltorch finds neither Torch7 nor its own standalone host on the Lua path: install cltorch again', 0)
   end
   -- Ahead of the path searchers: a leftover nn or paths of Torch7 cannot run on the standalone tensors.
   table.insert(package.loaders, 2, searchStandalone)
end

-- Behind the path searchers, so that a companion steps in only where the real rock is absent.
table.insert(package.loaders, function(name)
   local file = package.searchpath('companions.' .. name, package.path)
   return file and assert(loadfile(file))
end)

-- Finds nothing, but adds a line to the list of places where a CUDA package was not found.
table.insert(package.loaders, function(name)
   if name ~= 'cutorch' and name ~= 'cunn' then return nil end
   return '\n\tto run a CUDA script on OpenCL, load the alias first: th -l cltorch.cuda SCRIPT'
end)

-- Torch7's `require 'torch'` sets the global too, but not when the module is already loaded.
torch = require 'torch'
return torch
