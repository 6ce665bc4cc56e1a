-- Cuts a long pass into stages. Checking the guards of a module takes about a microsecond, and the device gets nothing
-- of a segment until all its guards hold. So a short first stage gives it work, and each longer one is checked while
-- the one before it runs.

-- As in Walk.lua.
jit.off(true, true)

-- With fewer modules, the wait is no longer than a few launches.
local LEAST_MODULES = 128
-- The share of the modules that comes before each later stage, at least.
local STARTS = {1 / 12, 1 / 3}

local function countModules(module)
   local count, children = 1, type(module) == 'table' and rawget(module, 'modules')
   for _, child in ipairs(type(children) == 'table' and children or {}) do count = count + countModules(child) end
   return count
end

-- Any other module is likely to share a launch with the one before it.
local function mayStartStage(module)
   return module and (rawget(module, 'modules') or torch.isTensor(module.weight) and module.weight:dim() > 1)
end

--- The number of the stage for each step of a network's pass.
return function(network, pass)
   local before, total = {}, 0
   for step = 1, pass.count do
      local module = pass:moduleAt(network, step)
      before[step], total = total, total + (module and countModules(module) or 0)
   end
   local stages, stage = {}, 1
   for step = 1, pass.count do
      local isDue = total >= LEAST_MODULES and STARTS[stage] and before[step] >= STARTS[stage] * total
      if isDue and mayStartStage(pass:moduleAt(network, step)) then stage = stage + 1 end
      stages[step] = stage
   end
   return stages
end
