-- What the recurrent layers share. Products over all steps at once are made here; the loop over time is native.
local native = require('cltorch_native').internal

local Recurrent, parent = torch.class('nn.ClRecurrent', 'nn.Module')
local workspaceOf = require 'clcore.nn.workspace'(Recurrent, true)

local BUFFERS = {
   'gates', 'hidden', 'memory', 'h0', 'c0', 'next_h0', 'next_c0',
   'gradGates', 'gradRecurrent', 'carry', 'gradX', 'gradH0', 'before', 'biasSum',
}

-- The layer's workspace, with its `buffers`.
local function spaceOf(self)
   local space = workspaceOf(self)
   if not space.buffers then
      space.buffers = {}
      for _, name in ipairs(BUFFERS) do space.buffers[name] = self.weight.new() end
   end
   return space
end

local function fail(self, format, ...)
   error(torch.type(self) .. ': ' .. format:format(...), 0)
end

local function describe(value)
   if not torch.isTensor(value) then return 'a ' .. torch.type(value) end
   return ('a %s of size %s'):format(torch.type(value), table.concat(value:size():totable(), 'x'))
end

function Recurrent:__init(inputSize, hiddenSize)
   parent.__init(self)
   inputSize, hiddenSize = tonumber(inputSize) or inputSize, tonumber(hiddenSize) or hiddenSize
   for _, size in ipairs{inputSize or false, hiddenSize or false} do
      if type(size) ~= 'number' or size < 1 or size % 1 ~= 0 then
         fail(self, 'expected positive input and hidden sizes, got %s and %s', inputSize, hiddenSize)
      end
   end
   self.input_dim, self.hidden_dim, self.remember_states = inputSize, hiddenSize, false
   if cltorch.getDeviceCount() > 0 then self:cl() else self:float() end
   local Tensor, width = self.output.new, self.gates * hiddenSize
   self.weight, self.bias = Tensor(inputSize + hiddenSize, width), Tensor(width)
   self.gradWeight, self.gradBias = Tensor(self.weight:size()):zero(), Tensor(width):zero()
   self:reset()
end

function Recurrent:reset(std)
   self.weight:normal(0, std or 1 / math.sqrt(self.input_dim + self.hidden_dim))
   self.bias:zero()
   return self
end

function Recurrent:resetStates()
   spaceOf(self).finished = nil
end

-- Copies of the states after the last step, in the order in which `forward` takes them.
function Recurrent:finalStates()
   local space, states = spaceOf(self), {}
   if not space.finished then fail(self, 'there are no states before a forward pass') end
   for i, name in ipairs(self.states) do states[i] = space.buffers['next_' .. name]:clone() end
   return unpack(states)
end

local function expect(self, name, value, ...)
   local fits = getmetatable(value) == getmetatable(self.weight) and value:dim() == select('#', ...)
   for dim, size in ipairs{...} do fits = fits and (type(size) == 'string' or value:size(dim) == size) end
   if not fits then
      fail(self, '%s must be a %s of size %s, got %s', name, torch.type(self.weight), table.concat({...}, 'x'),
         describe(value))
   end
   return value
end

-- The sequence, and by name the initial states that come with it.
local function unpackInput(self, input)
   local list, given = torch.type(input) == 'table' and input or {input}, {}
   if #list > #self.states + 1 then
      fail(self, 'expected at most {%s, x}, got %d inputs', table.concat(self.states, ', '), #list)
   end
   local x = expect(self, 'the input', list[#list], 'N', 'T', self.input_dim)
   for i = 1, #list - 1 do
      local name = self.states[#self.states - #list + 1 + i]
      given[name] = expect(self, name, list[i], x:size(1), self.hidden_dim)
   end
   return x, given
end

-- Batch and time as one dimension.
local function rows(sequence)
   return sequence:contiguous():view(-1, sequence:size(3))
end

-- The rows of a weight, or of its gradient, that meet the input and those that meet the state.
local function halves(self, weight)
   return weight:narrow(1, 1, self.input_dim), weight:narrow(1, self.input_dim + 1, self.hidden_dim)
end

-- Sets space.h0 and space.c0, to nil where a state starts at zero.
local function startStates(self, space, given, batch)
   for _, name in ipairs(self.states) do
      local state = given[name] or self.remember_states and space.finished and space.buffers['next_' .. name]
      if state and state:size(1) ~= batch and not space.ran then
         state = nil -- A checkpoint from training may be run on any batch.
      elseif state and state:size(1) ~= batch then
         fail(self, 'remembers states for a batch of %d, but got a batch of %d: call resetStates() first',
            state:size(1), batch)
      end
      space[name] = state and space.buffers[name]:resizeAs(state):copy(state) or nil
   end
end

function Recurrent:updateOutput(input)
   local x, given = unpackInput(self, input)
   local space, batch, steps, hidden = spaceOf(self), x:size(1), x:size(2), self.hidden_dim
   local buffers, ofInput, ofState = space.buffers, halves(self, self.weight)
   startStates(self, space, given, batch)

   local projection = rows(buffers.gates:resize(batch, steps, self.gates * hidden))
   projection:addmm(self.bias:view(1, -1):expandAs(projection), rows(x), ofInput)
   buffers.hidden:resize(batch, steps, hidden)
   if self.gates > 1 then buffers.memory:resizeAs(buffers.hidden) end
   native.recurrentForward(ofState, space.h0, space.c0, buffers.gates, buffers.hidden, buffers.memory)

   for _, name in ipairs(self.states) do
      local history = name == 'h0' and buffers.hidden or buffers.memory
      buffers['next_' .. name]:resize(batch, hidden):copy(history:select(2, steps))
   end
   space.ran, space.finished, space.differentiated = true, true, false
   -- The output is a copy, as the backward pass reads the states and the next module may work in place.
   return self.output:resizeAs(buffers.hidden):copy(buffers.hidden)
end

-- Back-propagates through time. Leaves the gradients of the input's projection and of the recurrent products.
local function differentiate(self, space, x, gradOutput)
   local buffers = space.buffers
   if not space.ran then fail(self, 'backward needs a forward pass first') end
   expect(self, 'the input of backward', x, buffers.gates:size(1), buffers.gates:size(2), self.input_dim)
   expect(self, 'gradOutput', gradOutput, x:size(1), x:size(2), self.hidden_dim)
   buffers.gradGates:resizeAs(buffers.gates)
   space.gradRecurrent = self.gates == 3 and buffers.gradRecurrent:resizeAs(buffers.gates) or buffers.gradGates
   buffers.carry:resize(x:size(1), self.hidden_dim)
   local gradCell = self.gates == 4 and self.gradCellOutput or nil
   if gradCell then buffers.carry:copy(expect(self, 'gradCellOutput', gradCell, x:size(1), self.hidden_dim)) end
   native.recurrentBackward(select(2, halves(self, self.weight)), space.h0, space.c0, buffers.gates, buffers.hidden,
      buffers.memory, gradOutput, buffers.gradGates, buffers.gradRecurrent, buffers.carry, gradCell ~= nil)
   space.differentiated = true
end

function Recurrent:updateGradInput(input, gradOutput)
   local space, x, given = spaceOf(self), unpackInput(self, input)
   differentiate(self, space, x, gradOutput)
   if not self.gradInput then return end

   local buffers, ofInput, ofState = space.buffers, halves(self, self.weight)
   local gradients = {buffers.gradX:resizeAs(x)}
   rows(buffers.gradX):mm(rows(buffers.gradGates), ofInput:t())
   if given.h0 then
      local gradH0 = buffers.gradH0:resizeAs(given.h0):mm(space.gradRecurrent:select(2, 1), ofState:t())
      table.insert(gradients, 1, self.gates == 3 and gradH0:add(buffers.carry) or gradH0)
   end
   if given.c0 then table.insert(gradients, 1, buffers.carry) end
   self.gradInput = torch.isTensor(input) and gradients[1] or gradients
   return self.gradInput
end

function Recurrent:accGradParameters(input, gradOutput, scale)
   local space, x = spaceOf(self), unpackInput(self, input)
   if not space.differentiated then differentiate(self, space, x, gradOutput) end
   local buffers, steps, ofInput, ofState = space.buffers, x:size(2), halves(self, self.gradWeight)

   local before = buffers.before:resizeAs(buffers.hidden)
   if space.h0 then before:select(2, 1):copy(space.h0) else before:select(2, 1):zero() end
   if steps > 1 then before:narrow(2, 2, steps - 1):copy(buffers.hidden:narrow(2, 1, steps - 1)) end

   scale = scale or 1
   ofInput:addmm(scale, rows(x):t(), rows(buffers.gradGates))
   ofState:addmm(scale, rows(before):t(), rows(space.gradRecurrent))
   self.gradBias:add(scale, buffers.biasSum:sum(rows(buffers.gradGates), 1))
   space.differentiated = false
end

-- Of the workspace, a file has only the states that the layer remembers.
local write = Recurrent.write
function Recurrent:write(file)
   self.savedStates = self.remember_states and (self._workspace or {}).finished and {self:finalStates()} or nil
   local written, problem = pcall(write, self, file)
   self.savedStates = nil
   if not written then error(problem, 0) end
end

function Recurrent:read(file, version)
   parent.read(self, file, version)
   for i, state in ipairs(self.savedStates or {}) do
      local space = spaceOf(self)
      space.buffers['next_' .. self.states[i]], space.finished = state, true
   end
   self.savedStates = nil
end

function Recurrent:__tostring__()
   return ('%s(%d -> %d)'):format(torch.type(self), self.input_dim, self.hidden_dim)
end
