-- Runs an nn.gModule. Its graph is worked out once into passes, each a flat list of steps. The standalone host runs
-- every gModule this way, and clnn does so in Torch7 for those on the device, in order to replay them.
--
-- A pass does the work of one `method` in `count` steps, of which the one numbered `last` gives its result. It has:
--   run(network, i, values)   runs step i and gives its result, which is then values[i];
--   sources[i]                the keys of `values` that step i reads: earlier steps, and the pass's own arguments;
--   moduleAt(network, i)      the module that step i calls, if any;
--   fields(network, i, visit) calls visit(table, key, isShallow) for the field that holds that module, and for each
--                             other that the step uses; `isShallow` if it does not look inside the field's value;
--   alwaysRuns[i]             whether the step must not be replayed;
--   order                     1 for the forward pass, 2 for one that follows it, and 3 for one that follows both.
--
-- Between passes, tensors are kept where Torch7's nngraph keeps them: in the lists `input` and `gradOutput` of a
-- node's data, and in its `gradOutputBuffer`. So either can carry on from the other.

local graph = {}

-- Kept beside the networks, so that a checkpoint holds only what Torch7 expects.
local plans = setmetatable({}, {__mode = 'k'})

local function truncate(list, count)
   for i = #list, count + 1, -1 do list[i] = nil end
   return list
end

local function listIn(data, field)
   data[field] = data[field] or {}
   return data[field]
end

local function inputOf(data)
   local list = data.input or {}
   if #list == 1 then return list[1] end
   return list
end

local function countOf(value)
   return type(value) == 'table' and #value or 'a ' .. torch.type(value)
end

local function newPass(order, nodes, fieldsOf)
   local pass = {order = order, count = #nodes, nodes = nodes, sources = {}, alwaysRuns = {}}
   function pass.moduleAt(_, i) return nodes[i].data.module end
   function pass.fields(_, i, visit)
      for _, field in ipairs(fieldsOf(nodes[i].data)) do visit(nodes[i].data, field) end
   end
   return pass
end

local function positions(nodes)
   local positionOf = {}
   for i, node in ipairs(nodes) do positionOf[node.data] = i end
   return positionOf
end

local function forwardPass(network)
   local nodes, entry = network.forwardnodes, network.innode.data
   local pass, positionOf = newPass(1, nodes, function() return {'module', 'selectindex', 'input'} end), positions(nodes)
   for i, node in ipairs(nodes) do
      pass.sources[i] = {}
      for j, source in ipairs(node.data.mapindex) do pass.sources[i][j] = positionOf[source] end
   end
   pass.alwaysRuns[positionOf[entry]], pass.last = true, positionOf[network.outnode.data]

   function pass.run(self, i, values)
      local data, sources = nodes[i].data, pass.sources[i]
      local list, count = listIn(data, 'input'), #sources
      values.current = i
      if data ~= entry then
         for j = 1, count do list[j] = values[sources[j]] end
      else
         count = self.nInputs or 1
         for j = 1, count do list[j] = count == 1 and values.input or values.input[j] end
      end
      local value = truncate(list, count)
      if count == 1 then value = list[1] end
      if data.selectindex then return value[data.selectindex] end
      if data.module then value = data.module:updateOutput(value) end
      if data.nSplitOutputs and countOf(value) ~= data.nSplitOutputs then
         error(('expected a table of %d, got %s'):format(data.nSplitOutputs, countOf(value)), 0)
      end
      return value
   end
   return pass
end

-- Sets `total`, or a new value of the right kind, to first + second. They are tensors, or tables of them.
local function sum(total, first, second)
   if type(first) ~= 'table' then
      if getmetatable(total) ~= getmetatable(first) then total = first.new() end
      return total:add(first, second)
   end
   if type(total) ~= 'table' then total = {} end
   for key, item in pairs(first) do total[key] = sum(total[key], item, second[key]) end
   return truncate(total, #first)
end

local function backwardFields(data)
   return {'module', 'gradOutput', 'gradOutputBuffer', data.module and 'input' or nil}
end

local function backwardPass(network)
   local nodes, exit = network.backwardnodes, network.outnode.data
   local pass, positionOf = newPass(2, nodes, backwardFields), positions(nodes)
   -- For each of a step's sources, which item of its gradInput comes here, or false if all of it does.
   local slots = {}
   for i, node in ipairs(nodes) do pass.sources[i], slots[i] = {node.data == exit and 'gradOutput' or nil}, {} end
   for i, node in ipairs(nodes) do
      for j, data in ipairs(node.data.mapindex) do
         table.insert(pass.sources[positionOf[data]], i)
         table.insert(slots[positionOf[data]], #node.data.mapindex > 1 and j)
      end
   end
   pass.last = positionOf[network.innode.data]
   -- The caller gets a new table of gradInputs each time.
   for _, source in ipairs(pass.sources[pass.last]) do pass.alwaysRuns[source] = nodes[source].data.nSplitOutputs end

   local function gather(i, values)
      local sources, list, count = pass.sources[i], listIn(nodes[i].data, 'gradOutput'), 0
      local first = nodes[sources[1]]
      if first and first.data.selectindex then
         local parts = {}
         for _, source in ipairs(sources) do parts[nodes[source].data.selectindex] = values[source] end
         list[1] = parts
         return truncate(list, 1)
      end
      for j = 1, #sources do
         local gradient, slot = values[sources[j]], slots[i][j]
         if slot then gradient = gradient[slot] end
         if gradient ~= nil then count, list[count + 1] = count + 1, gradient end
      end
      return truncate(list, count)
   end

   function pass.run(_, i, values)
      values.current = i
      local data, list = nodes[i].data, gather(i, values)
      local gradient = list[1]
      for j = 2, #list do
         gradient = sum(data.gradOutputBuffer, gradient, list[j])
         data.gradOutputBuffer = gradient
      end
      if data.module then return data.module:updateGradInput(inputOf(data), gradient) end
      return gradient
   end
   return pass
end

-- Calls accGradParameters, or another `method` like it, on every module.
local function accumulatingPass(network, method)
   local nodes = network.backwardnodes
   local pass, sources = newPass(3, nodes, backwardFields), {'scale'}
   for i = 1, #nodes do pass.sources[i] = sources end
   function pass.run(_, i, values)
      local data = nodes[i].data
      local module, list = data.module, data.gradOutput
      values.current = i
      if module then module[method](module, inputOf(data), list[2] and data.gradOutputBuffer or list[1], values.scale) end
   end
   return pass
end

local BUILDERS = {updateOutput = forwardPass, updateGradInput = backwardPass}

--- The pass that does the work of one of a gModule's methods.
function graph.pass(network, method)
   local plan = plans[network]
   if not (plan and plan.nodes == network.forwardnodes and plan.count == #network.forwardnodes) then
      plan = {nodes = network.forwardnodes, count = #network.forwardnodes}
      plans[network] = plan
   end
   if not plan[method] then
      plan[method] = (BUILDERS[method] or accumulatingPass)(network, method)
      plan[method].method = method
   end
   return plan[method]
end

--- Runs the steps from `first` to `last` of any pass.
function graph.runSteps(network, pass, values, first, last)
   local run = pass.run
   for i = first, last do values[i] = run(network, i, values) end
end

--- Runs a whole pass, and gives its result. clnn puts a function that can replay in the place of this one.
function graph.run(network, pass, values)
   graph.runSteps(network, pass, values, 1, pass.count)
   return values[pass.last]
end

return graph
