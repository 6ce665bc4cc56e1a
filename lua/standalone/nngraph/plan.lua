-- A gModule's graph, worked out once into flat lists so that running a node costs only a few table reads.
--
-- A step holds its node's `data`, the steps it reads (`sources`), and the steps that read it (`readers`, each with
-- the `slots` entry that says which of the reader's inputs this is, or false if it is the only one).
local plan = {}

function plan.new(network)
   local self, stepOf = {forward = {}, backward = {}}, {}
   for i, node in ipairs(network.forwardnodes) do
      local step = {node = node, data = node.data, sources = {}, readers = {}, slots = {}, inputs = {}}
      for j, source in ipairs(node.data.mapindex) do step.sources[j] = stepOf[source] end
      self.forward[i], stepOf[node.data] = step, step
   end
   for i, node in ipairs(network.backwardnodes) do
      local step = stepOf[node.data]
      self.backward[i] = step
      for j, source in ipairs(step.sources) do
         table.insert(source.readers, step)
         table.insert(source.slots, #step.sources > 1 and j)
      end
   end
   self.entry, self.exit = stepOf[network.innode.data], stepOf[network.outnode.data]
   return self
end

local function gather(step)
   local sources = step.sources
   if #sources == 1 then return sources[1].output end
   local inputs = step.inputs
   for i = 1, #sources do inputs[i] = sources[i].output end
   return inputs
end

local function countOf(value)
   return torch.type(value) == 'table' and #value or 'a ' .. torch.type(value)
end

function plan.updateOutput(self, input)
   local steps, entry = self.forward, self.entry
   for i = 1, #steps do
      local step = steps[i]
      local data = step.data
      local value = step == entry and input or gather(step)
      self.current, step.input = step, value
      if data.module then
         value = data.module:updateOutput(value)
      elseif data.selectindex then
         value = value[data.selectindex]
      elseif data.nSplitOutputs and countOf(value) ~= data.nSplitOutputs then
         error(('expected a table of %d, got %s'):format(data.nSplitOutputs, countOf(value)), 0)
      end
      step.output = value
   end
   return self.exit.output
end

local function contribution(step, i)
   local slot, gradient = step.slots[i], step.readers[i].gradInput
   if slot then return gradient[slot] end
   return gradient
end

-- The gradient of a step's output: what its readers send back, summed.
local function totalGradient(step)
   local readers, data = step.readers, step.data
   if readers[1].data.selectindex then
      local parts = step.parts or {}
      for i = 1, #readers do parts[readers[i].data.selectindex] = readers[i].gradInput end
      step.parts = parts
      return parts
   end
   local first = contribution(step, 1)
   if #readers == 1 then return first end
   local total, second = data.gradOutputBuffer, contribution(step, 2)
   if type(first) == 'userdata' and type(total) == 'userdata' then
      total:add(first, second)
   else
      total = nn.utils.recursiveAdd(nn.utils.recursiveCopy(total, first), second)
      data.gradOutputBuffer = total
   end
   for i = 3, #readers do nn.utils.recursiveAdd(total, contribution(step, i)) end
   return total
end

function plan.updateGradInput(self, gradOutput)
   local steps, exit = self.backward, self.exit
   for i = 1, #steps do
      local step = steps[i]
      self.current = step
      local module, gradient = step.data.module, step == exit and gradOutput or totalGradient(step)
      step.gradOutput = gradient
      if module then gradient = module:updateGradInput(step.input, gradient) end
      step.gradInput = gradient
   end
   return self.entry.gradInput
end

-- Calls accGradParameters, or another `method` like it, on every module.
function plan.accumulate(self, method, factor)
   local steps = self.backward
   for i = 1, #steps do
      local step = steps[i]
      local module = step.data.module
      if module then
         self.current = step
         module[method](module, step.input, step.gradOutput, factor)
      end
   end
end

return plan
