-- Runs an nn.gModule. Its graph is worked out once into passes, each a flat list of steps. The standalone host runs
-- every gModule this way, and clnn does so in Torch7 for those on the device, in order to replay them.
--
-- A pass does the work of one `method` in `count` steps, of which the one numbered `last` gives its result. It has:
--   run(network, i, values)  runs step i and gives its result, which is then values[i];
--   sources[i]               the keys of `values` that step i reads: earlier steps, and the pass's own arguments;
--   moduleAt(network, i)     the module that step i calls, if any;
--   alwaysRuns[i]            whether the step must not be replayed;
--   onlyAccumulates          whether a step does nothing but call its node's module's accGradParameters;
--   order                    1 for the forward pass, 2 for one that follows it, and 3 for one that follows both;
--   fields(network, i, visit, isFedFromOutside)
--                            calls visit(table, key, depth) for each field on which a replay of step i depends.
--                            A `depth` of 'shallow' means that what is inside the field's value does not matter, and
--                            'list' that only its numbered items do.
--                            `isFedFromOutside` means that one of the step's sources is not replayed together with it.
--
-- Between passes, tensors are kept where Torch7's nngraph keeps them: in the lists `input` and `gradOutput` of a
-- node's data, and in its `gradOutputBuffer`. So either can carry on from the other.

local newTable = require 'table.new'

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

local function newPass(order, nodes)
   local pass = {order = order, count = #nodes, nodes = nodes, sources = {}, alwaysRuns = {}}
   function pass.moduleAt(_, i) return nodes[i].data.module end
   return pass
end

local function positions(nodes)
   local positionOf = {}
   for i, node in ipairs(nodes) do positionOf[node.data] = i end
   return positionOf
end

local function forwardPass(network)
   local nodes, entry = network.forwardnodes, network.innode.data
   local pass, positionOf = newPass(1, nodes), positions(nodes)
   for i, node in ipairs(nodes) do
      pass.sources[i] = {}
      for j, source in ipairs(node.data.mapindex) do pass.sources[i][j] = positionOf[source] end
   end
   pass.alwaysRuns[positionOf[entry]], pass.last = true, positionOf[network.outnode.data]

   function pass.fields(_, i, visit, isFedFromOutside)
      visit(nodes[i].data, 'module')
      if isFedFromOutside then visit(nodes[i].data, 'input', 'list') end
   end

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

local function backwardPass(network)
   local nodes, exit = network.backwardnodes, network.outnode.data
   local pass, positionOf = newPass(2, nodes), positions(nodes)
   -- For each of a step's sources, which item of it is the step's own, or false if all of it is.
   local slots = {}
   for i, node in ipairs(nodes) do pass.sources[i], slots[i] = {node.data == exit and 'gradOutput' or nil}, {} end
   -- The items of a table of gradOutputs are values of their own, since a script often passes a new table each time.
   local itemKeys = {}
   for i, node in ipairs(nodes) do
      local hasSeveral = #node.data.mapindex > 1
      for j, data in ipairs(node.data.mapindex) do
         local itemKey = node.data == exit and hasSeveral and 'gradOutput' .. j
         if itemKey then itemKeys[j] = itemKey end
         table.insert(pass.sources[positionOf[data]], itemKey or i)
         table.insert(slots[positionOf[data]], hasSeveral and not itemKey and j)
      end
   end
   pass.alwaysRuns[positionOf[exit]], pass.last = true, positionOf[network.innode.data]
   -- The caller gets a new table of gradInputs each time.
   for _, source in ipairs(pass.sources[pass.last]) do
      if nodes[source] and nodes[source].data.nSplitOutputs then pass.alwaysRuns[source] = true end
   end

   function pass.fields(_, i, visit, isFedFromOutside)
      local data = nodes[i].data
      visit(data, 'module')
      if data.module then visit(data, 'input', 'list') end
      if isFedFromOutside then visit(data, 'gradOutput', 'list') end
      if pass.sources[i][2] then visit(data, 'gradOutputBuffer') end
   end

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
      for j = 1, data == exit and #itemKeys or 0 do values[itemKeys[j]] = gradient[j] end
      if data.module then return data.module:updateGradInput(inputOf(data), gradient) end
      return gradient
   end
   return pass
end

-- Calls accGradParameters, or another `method` like it, on every module.
local function accumulatingPass(network, method)
   local nodes = network.backwardnodes
   local pass, sources = newPass(3, nodes), {'scale'}
   for i = 1, #nodes do pass.sources[i] = sources end
   pass.onlyAccumulates = method == 'accGradParameters'

   function pass.fields(_, i, visit)
      local data = nodes[i].data
      if not data.module then return visit(data, 'module') end
      for _, field in ipairs{'module', 'input', 'gradOutput', 'gradOutputBuffer'} do visit(data, field) end
   end

   function pass.run(_, i, values)
      local data = nodes[i].data
      local module, list = data.module, data.gradOutput
      values.current = i
      if module then
         module[method](module, inputOf(data), list[2] and data.gradOutputBuffer or list[1], values.scale)
      end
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

--- The table of values for one run of a pass, with the pass's arguments in it.
function graph.newValues(pass, input, gradOutput, scale)
   local values = newTable(pass.count, 8)
   values.input, values.gradOutput, values.scale = input, gradOutput, scale
   return values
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
