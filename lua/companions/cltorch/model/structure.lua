-- The parts of a network, and their names. It reads fields only, so it serves stand-ins as well as modules.

local objects = require 'cltorch.model.objects'

local structure = {}

-- These only say on which devices their module runs.
local WRAPPERS = {['nn.GPU'] = true, ['nn.DataParallelTable'] = true, ['nn.DistributedDataParallel'] = true}
local STATISTICS = {running_mean = true, running_var = true, running_std = true}

function structure.isModule(value)
   local className = type(value) == 'table' and objects.className(value)
   if not className or objects.numericClass(className) then return false end
   local isCriterion = className:find 'Criterion$' and not value.modules and className ~= 'nn.ModuleFromCriterion'
   if isCriterion then return false end
   if not objects.standsFor(value) then return torch.isTypeOf(value, 'nn.Module') end
   -- A criterion's output is a number. Programs remove the buffers of modules before they save them.
   if type(value.output) == 'number' then return false end
   local hasModuleFields = value.output or value.gradInput or value.modules or value.weight
   local isOfKnownPackage = className:find '^nn%.' or className:find '^cudnn%.'
   return (hasModuleFields or isOfKnownPackage) and true or false
end

function structure.isWrapper(className)
   return WRAPPERS[className] ~= nil
end

function structure.unwrapped(module)
   local seen = {}
   while WRAPPERS[objects.className(module)] and type(module.modules) == 'table' and not seen[module] do
      seen[module], module = true, module.modules[1] or module
   end
   return module
end

--- The fields that hold a module's own parameters, and those that hold its running statistics.
function structure.tensorFields(module)
   local parameters, statistics = {}, {}
   for _, field in ipairs(objects.sortedKeys(module)) do
      if type(field) == 'string' and objects.isTensor(module[field]) and objects.count(module[field]) > 0 then
         local gradient = 'grad' .. field:gsub('^%l', string.upper)
         if STATISTICS[field] then
            table.insert(statistics, field)
         elseif field == 'weight' or field == 'bias' or module[gradient] and not field:find '^[oi][un]t?put' then
            table.insert(parameters, field == 'weight' and 1 or #parameters + 1, field)
         end
      end
   end
   return parameters, statistics
end

--- A module's parts, each as `{key, module}`, and in a graph with the `data` of its node.
function structure.children(module)
   local children = {}
   local function add(key, child, data)
      if structure.isModule(child) then table.insert(children, {key = key, module = child, data = data}) end
   end
   if type(module.forwardnodes) == 'table' then
      for _, node in ipairs(module.forwardnodes) do add(#children + 1, node.data.module, node.data) end
   elseif type(module.modules) == 'table' then
      for i, child in ipairs(module.modules) do add(i, child) end
   elseif not (module.weight or module.running_mean or module.kernel) then
      -- Where a layer has tensors of its own, the modules in its fields are helpers that it makes from them.
      for _, field in ipairs(objects.sortedKeys(module)) do
         if type(field) == 'string' then add(field, module[field]) end
      end
   end
   return children
end

--- The name that a child was given: its own, or its node's.
function structure.givenName(child)
   local name = child.module.name or child.data and child.data.annotations and child.data.annotations.name
   return type(name) == 'string' and name ~= '' and name or nil
end

function structure.join(prefix, name)
   return prefix == '' and tostring(name) or prefix .. '.' .. name
end

--- Lists each module once, parents first, as `{module, name}`. docs/run/models.md gives the rule for the names.
function structure.list(network)
   local list, seen, taken = {}, {}, {}
   local function visit(module, name, scope)
      if seen[module] then return end
      while taken[name] do name = name .. '_' end
      seen[module], taken[name] = true, true
      list[#list + 1] = {module = module, name = name}
      for _, child in ipairs(structure.children(module)) do
         child.module = structure.unwrapped(child.module)
         local given = structure.givenName(child)
         local own = given and structure.join(scope, given)
         if own and not taken[own] then
            visit(child.module, own, own)
         else
            local position = structure.join(name, child.key)
            visit(child.module, position, given and position or scope)
         end
      end
   end
   visit(structure.unwrapped(network), '', '')
   return list
end

--- A module's class and place, for a message.
function structure.describe(module, name)
   local className = objects.className(module)
   if not name then return className end
   return name == '' and className .. ', the network itself' or className .. ' at ' .. name
end

--- Elements that several modules share count once.
function structure.countParameters(network)
   local count, seen = 0, {}
   for _, entry in ipairs(structure.list(network)) do
      for _, field in ipairs((structure.tensorFields(entry.module))) do
         local identity = objects.identity(entry.module[field])
         if not seen[identity] then count, seen[identity] = count + objects.count(entry.module[field]), true end
      end
   end
   return count
end

--- The outermost modules in a checkpoint, each as `{key, module}`, those with the shortest keys first.
function structure.findNetworks(root)
   local found, seen, pending = {}, {}, {{key = '', module = root}}
   for _, entry in ipairs(pending) do
      local value = entry.module
      local className = objects.className(value) or ''
      if type(value) == 'table' and not seen[value] and not objects.numericClass(className) then
         seen[value] = true
         if structure.isModule(value) then
            found[#found + 1] = entry
         elseif not className:find 'Criterion' then
            for _, key in ipairs(objects.sortedKeys(value)) do
               if type(value[key]) == 'table' and (type(key) == 'string' or type(key) == 'number') then
                  pending[#pending + 1] = {key = structure.join(entry.key, key), module = value[key]}
               end
            end
         end
      end
   end
   return found
end

--- What a checkpoint has under a `key` such as 'protos.rnn', or nil.
function structure.valueAt(root, key)
   local value = root
   for part in key:gmatch '[^.]+' do
      value = type(value) == 'table' and (rawget(value, part) or rawget(value, tonumber(part) or part)) or nil
   end
   return value
end

--- The network under a `key` such as 'protos.rnn', or with no key the only one.
function structure.pickNetwork(root, key)
   local found, keys = structure.findNetworks(root), {}
   for i, entry in ipairs(found) do
      if entry.key == key then return entry.module end
      keys[i] = entry.key
   end
   local choice = 'its networks are ' .. table.concat(keys, ', ')
   if #found == 0 then choice = 'it holds no network' end
   if keys[1] == '' then choice = 'it is a network itself, and needs no key' end
   if not key then
      if #found == 1 then return found[1].module end
      error(#found == 0 and choice or choice .. ': choose one with -key', 0)
   end
   local value = structure.valueAt(root, key)
   if not structure.isModule(value) then error(("it has no network under the key '%s': %s"):format(key, choice), 0) end
   return value
end

return structure
