-- nn.DataParallelTable(dimension):add(module, devices) splits each batch among copies of a module on several devices.
-- The module itself is on the first. It alone is saved and seen by `parameters`, and it receives every gradient.
local native = require 'cltorch_native'
local isDeviceType = require('clcore.elements').isDeviceType
local batch = require 'clnn.parallel.batch'
local buckets = require 'clnn.parallel.buckets'
local mirror = require 'clnn.parallel.mirror'
local placement = require 'clnn.parallel.placement'

-- cunn has a class of this name for CUDA devices, and there can only be one.
if torch.getmetatable('nn.DataParallelTable') then return end

local DataParallelTable, parent = torch.class('nn.DataParallelTable', 'nn.Container')
local stateOf = placement.sideTables()

-- One {module, device} for each device, cloned on first use.
local function replicas(self)
   local state = stateOf(self)
   if not state.replicas then
      if not self.modules[1] then error('nn.DataParallelTable has no module: call add(module, devices)', 0) end
      local list = {}
      for i, device in ipairs(self.gpuAssignments) do
         local module = i == 1 and self.modules[1] or cltorch.withDevice(device, function()
            return self.modules[1]:clone()
         end)
         if i > 1 then module:zeroGradParameters() end
         list[i] = {module = module, device = device}
      end
      state.replicas, state.notes = list, list[2] and mirror.note(self.modules[1])
      state.sentWeights, state.sentStatistics = {}, {}
   end
   return state.replicas
end

-- Programs reach the copies as in cunn, with `impl:exec(action [, count])`. The table is empty, so it can be saved.
local function newImpl(self)
   local function exec(_, action, count)
      local results = {}
      self:syncParameters()
      for i, replica in ipairs{unpack(replicas(self), 1, count)} do
         results[i] = cltorch.withDevice(replica.device, function() return action(replica.module, i) end)
      end
      return results
   end
   return setmetatable({}, {__index = {exec = exec}})
end

-- cunn's further arguments, and `threads`, choose how CUDA is driven. They are accepted, and change nothing.
function DataParallelTable:__init(dimension)
   parent.__init(self)
   if not tonumber(dimension) then error('nn.DataParallelTable needs the dimension to split along', 0) end
   self.dimension, self.gpuAssignments, self.impl = tonumber(dimension), {}, newImpl(self)
end

function DataParallelTable:threads()
   return self
end

-- A further call adds devices; its module is taken to be a copy of the first, as in cunn.
function DataParallelTable:add(module, devices)
   for _, device in ipairs(type(devices) == 'table' and devices or {devices or false}) do
      table.insert(self.gpuAssignments, placement.checkDevice(self, device))
   end
   if #self.gpuAssignments == 0 then error('nn.DataParallelTable:add needs at least one device', 0) end
   self.modules[1] = self.modules[1] or module
   return self:type(placement.typeOf(self.modules[1]))
end

-- Brings the copies up to date, or returns false if they must be made anew. With `isForced` the weights are sent
-- without a look at whether they have changed. A backward pass reads no statistics that a training pass has changed.
local function updateCopies(self, isForced, isBackward)
   local others = {unpack(replicas(self), 2)}
   if #others == 0 then return true end
   local state, module, copies = stateOf(self), self.modules[1], {}
   for i, replica in ipairs(others) do copies[i] = replica.module end
   if not mirror.sendChanges(module, state.notes, copies) then return false end
   if not mirror.sendTensors(module, others, placement.weights, state.sentWeights, isForced) then return false end
   local isTrainingBackward = isBackward and self.train ~= false
   return isTrainingBackward or mirror.sendTensors(module, others, placement.statistics, state.sentStatistics, isForced)
end

local function noteModule(self)
   local state = stateOf(self)
   state.notes = replicas(self)[2] and mirror.note(self.modules[1], state.notes)
end

local function synchronize(self, isForced)
   if not updateCopies(self, isForced) then stateOf(self, true) end
   noteModule(self)
end

function DataParallelTable:syncParameters()
   if isDeviceType(self._type) then synchronize(self, true) end
end

-- In cunn this speeds up transfers, which go in buckets here anyway.
function DataParallelTable:flattenParameters() end

-- For each device, {parameters, gradients} of its copy of the module.
function DataParallelTable:moduleParameters()
   self:syncParameters()
   local lists = {}
   for i, replica in ipairs(replicas(self)) do lists[i] = {replica.module:parameters()} end
   return lists
end

-- Moves the other replicas' gradients into the first's, with one transfer for each bucket.
local function reduceGradients(self)
   local state, totals = stateOf(self), buckets.gradients(self.modules[1])
   if state.shares[2] then buckets.markDense(self.modules[1]) end
   for i = 2, #state.shares do
      local replica = state.replicas[i]
      local gradients = buckets.gradients(replica.module)
      for _, bucket in ipairs(buckets.plan(gradients)) do
         buckets.add(buckets.take(bucket, gradients, replica), bucket, totals, state)
      end
   end
end

-- Calls a method on each replica that has a share. All are started before any result is read.
local function run(self, method, factor)
   local state, results = stateOf(self), {}
   for i in ipairs(state.shares) do
      local replica = state.replicas[i]
      cltorch.withDevice(replica.device, function()
         results[i] = replica.module[method](replica.module, replica.input, replica.gradOutput, factor)
         native.internal.submit()
      end)
   end
   if method == 'accGradParameters' or method == 'backward' then reduceGradients(self) end
   noteModule(self)
   return results
end

local function scatter(self, field, value)
   local state, class = stateOf(self), torch.getmetatable(self._type)
   if not state.shares then error('nn.DataParallelTable: backward needs a forward pass first', 0) end
   for i, share in ipairs(state.shares) do
      local replica = state.replicas[i]
      replica[field] = batch.scatter(replica[field], value, self.dimension, share, replica.device, class)
   end
end

local function gather(self, field, parts)
   local state = stateOf(self)
   state[field] = parts[1] and batch.gather(state[field], parts, self.dimension, self.gpuAssignments[1])
   return state[field]
end

local function onHost(self)
   return not isDeviceType(self._type) and self.modules[1]
end

function DataParallelTable:updateOutput(input)
   if onHost(self) then
      self.output = self.modules[1]:updateOutput(input)
      return self.output
   end
   -- In training the weights have nearly always changed.
   synchronize(self, self.train ~= false)
   stateOf(self).shares = batch.shares(batch.size(input, self.dimension), #replicas(self))
   scatter(self, 'input', input)
   self.output = gather(self, 'output', run(self, 'updateOutput'))
   return self.output
end

for method, does in pairs{
   updateGradInput = {input = true}, accGradParameters = {parameters = true},
   backward = {input = true, parameters = true},
} do
   DataParallelTable[method] = function(self, input, gradOutput, scale)
      local gradInput
      if onHost(self) then
         gradInput = self.modules[1][method](self.modules[1], input, gradOutput, scale or 1)
      else
         -- A program may update the weights between the passes, as one that trains adversaries does.
         if stateOf(self).shares and not updateCopies(self, false, true) then
            error('nn.DataParallelTable: its module has changed since the forward pass: run that again', 0)
         end
         -- The copies made for updateGradInput serve accGradParameters too: in-place modules have written to them.
         if does.input or not stateOf(self).scattered then scatter(self, 'gradOutput', gradOutput) end
         stateOf(self).scattered = not does.parameters
         local results = run(self, method, scale or 1)
         gradInput = does.input and self.gradInput and gather(self, 'gradInput', results)
      end
      if does.input and self.gradInput then self.gradInput = gradInput end
      return does.input and self.gradInput or nil
   end
end

DataParallelTable.accUpdateGradParameters = nn.Module.sharedAccUpdateGradParameters

for _, method in ipairs{'training', 'evaluate', 'apply'} do
   DataParallelTable[method] = function(self, visit)
      for i, replica in ipairs(stateOf(self).replicas or {}) do
         if i > 1 then replica.module[method](replica.module, visit) end
      end
      return parent[method](self, visit)
   end
end

function DataParallelTable:type(typeName, converted)
   if not typeName then return self._type end
   stateOf(self, true)
   self._type, self.output = placement.resolve(typeName), torch.Tensor():type(typeName)
   self.gradInput, self.impl = self.gradInput and self.output.new(), newImpl(self)
   if self.modules[1] and isDeviceType(self._type) then
      for i, device in ipairs(self.gpuAssignments) do self.gpuAssignments[i] = placement.actualDevice(device) end
      placement.convert(self.modules[1], self._type, self.gpuAssignments[1], converted)
   elseif self.modules[1] then
      self.modules[1]:type(typeName, converted)
   end
   return self
end

function DataParallelTable:clearState()
   stateOf(self, true)
   return parent.clearState(self)
end

placement.serializable(DataParallelTable, function(self) return self.gpuAssignments[1] end, function(self, available)
   for i, device in ipairs(self.gpuAssignments) do self.gpuAssignments[i] = available(device) end
   self.impl = newImpl(self)
end)

function DataParallelTable:__tostring__()
   return ('%s: %d x %s'):format(torch.type(self), #self.gpuAssignments, tostring(self.modules[1]))
end
