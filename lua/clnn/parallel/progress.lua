-- Follows a backward pass, to learn when gradients are final.
local buckets = require 'clnn.parallel.buckets'

local progress = {}

-- These call each child once in a pass, and write no gradient themselves. Any other module may do as it likes with
-- what is inside it, so it is followed as a whole.
local PLAIN_CONTAINERS = {
   ['nn.Sequential'] = true, ['nn.Concat'] = true, ['nn.DepthConcat'] = true, ['nn.ConcatTable'] = true,
   ['nn.Parallel'] = true, ['nn.ParallelTable'] = true, ['nn.gModule'] = true,
}

-- Whether a module has finished with its gradients when the method returns. Some call `backward` from
-- `updateGradInput`, so that is followed too, in order to ignore what it calls.
local FINISHES = {backward = true, accGradParameters = true, updateGradInput = false}

local function isPlain(module)
   for method in pairs(FINISHES) do
      if rawget(module, method) then return false end
   end
   return PLAIN_CONTAINERS[torch.type(module)]
end

local function findWriters(module, writers)
   if not isPlain(module) then
      local gradients = buckets.gradients(module)
      if #gradients > 0 then table.insert(writers, {module = module, gradients = gradients}) end
      return writers
   end
   for _, child in ipairs(module.modules) do findWriters(child, writers) end
   return writers
end

-- The storage of a tensor, and the first and last positions that it reaches there.
local function extentOf(tensor)
   local first = tensor:storageOffset()
   local last = first
   for dim = 1, tensor:dim() do last = last + (tensor:size(dim) - 1) * tensor:stride(dim) end
   return torch.pointer(tensor:storage()), first, last
end

-- Makes a function that adds to a set the numbers of the buckets that a tensor may overlap.
local function overlapFinder(plan, gradients)
   local extents = {}
   for number, bucket in ipairs(plan) do
      for _, position in ipairs(bucket) do
         local storage, first, last = extentOf(gradients[position])
         extents[storage] = extents[storage] or {}
         table.insert(extents[storage], {first = first, last = last, bucket = number})
      end
   end
   return function(tensor, found)
      if tensor:nElement() == 0 then return end
      local storage, first, last = extentOf(tensor)
      for _, other in ipairs(extents[storage] or {}) do
         if first <= other.last and other.first <= last then found[other.bucket] = true end
      end
   end
end

-- For each module that writes gradients, the set of its buckets; and for each bucket, how many calls write to it.
local function dependencies(network, plan, gradients)
   local findOverlaps, bucketsOf, calls = overlapFinder(plan, gradients), {}, {}
   for _, writer in ipairs(findWriters(network, {})) do
      local found = {}
      for _, gradient in ipairs(writer.gradients) do findOverlaps(gradient, found) end
      for number in pairs(found) do calls[number] = (calls[number] or 0) + 1 end
      bucketsOf[writer.module] = found
   end
   return bucketsOf, calls
end

-- Runs `pass`, calling `finished(module)` as each of the modules, the keys of a table, finishes. The modules are
-- changed only meanwhile, so that nothing of this is ever saved or cloned.
local function watch(modules, pass, finished)
   local replaced, isInside = {}, false
   for module in pairs(modules) do
      for method, finishes in pairs(FINISHES) do
         local original = module[method]
         table.insert(replaced, {module, method, rawget(module, method)})
         rawset(module, method, function(...)
            if isInside then return original(...) end
            isInside = true
            local result = original(...)
            isInside = false
            if finishes then finished(module) end
            return result
         end)
      end
   end
   local done, result = pcall(pass)
   for _, entry in ipairs(replaced) do rawset(entry[1], entry[2], entry[3]) end
   if not done then error(result, 0) end
   return result
end

--- Runs `pass`, a backward pass of `network`, and returns its result. Calls `ready(number)` for each bucket of the
-- plan in order, as soon as nothing more will be added to it.
function progress.follow(network, plan, gradients, pass, ready)
   if #plan == 1 then
      local result = pass()
      ready(1)
      return result
   end
   local bucketsOf, calls = dependencies(network, plan, gradients)
   local waiting = 1
   local result = watch(bucketsOf, pass, function(module)
      for number in pairs(bucketsOf[module]) do calls[number] = calls[number] - 1 end
      while calls[waiting] == 0 do
         ready(waiting)
         waiting = waiting + 1
      end
   end)
   for number = waiting, #plan do ready(number) end
   return result
end

return progress
