-- One layer or criterion, given a case's data, on the CPU or on the device.

local values = require 'clnn.test.values'

local Trial = {}
Trial.__index = Trial

-- Parameter gradients are added to what is there, times this unless the case has a scale.
local SCALE = 0.75

local function isIndices(tensor)
   return torch.type(tensor) == 'torch.LongTensor' or torch.type(tensor) == 'torch.ByteTensor'
end

local function make(description, draw, range)
   if type(description) == 'function' then return description(draw) end
   if type(description) ~= 'table' then return description end
   if type(description[1]) == 'number' then return draw(description, unpack(range or {-2, 2})) end
   local list = {}
   for i, item in ipairs(description) do list[i] = make(item, draw, range) end
   return list
end

-- The same values, with gaps between them and an offset.
local function scattered(tensor)
   local sizes, last = values.sizes(tensor), tensor:dim() + 1
   sizes[last] = 2
   return tensor.new(unpack(sizes)):fill(0 / 0):select(last, 2):copy(tensor)
end

local function clone(tensor)
   return tensor:clone()
end

local function toHalves(tensor)
   return isIndices(tensor) and tensor or tensor:copy(tensor:clHalf())
end

-- Beside floats, indices are floats too.
local function mover(element)
   return function(tensor)
      if element.host == 'Float' or not isIndices(tensor) then return tensor[element.method](tensor) end
      return torch.type(tensor) == 'torch.LongTensor' and tensor:clLong() or tensor:clByte()
   end
end

--- With no `way` it runs on the host. Otherwise that has the `element` type to use on the device, and may have
-- `isScattered` for tensors that are not contiguous and `fitsHalves` for data that halves hold exactly.
function Trial.new(case, build, way)
   local self = setmetatable({case = case, module = build(), place = clone}, Trial)
   self.rounded = way and way.fitsHalves and toHalves or function(tensor) return tensor end
   local draw = values.source(1)
   self.input = values.map(make(case.input, draw, case.range), self.rounded)
   self.target = values.map(make(case.target, draw, case.range), self.rounded)
   self.isCriterion = torch.isTypeOf(self.module, 'nn.Criterion')
   if way then
      local move = mover(way.element)
      self.place = way.isScattered and function(tensor) return scattered(move(tensor)) end or move
      self.module[way.element.method](self.module)
   end
   self.parameters, self.gradients = {}, {}
   if not self.isCriterion and not case.keepParameters then
      local parameters, gradients = self.module:parameters()
      self.parameters, self.gradients = parameters or {}, gradients or {}
   end
   for _, list in ipairs{self.parameters, self.gradients} do
      for _, tensor in ipairs(list) do tensor:copy(self.rounded(draw({tensor:nElement()}))) end
   end
   for _, gradient in ipairs(case.startsAtZero and self.gradients or {}) do gradient:zero() end
   return self
end

function Trial:placed(value)
   return values.map(value, function(tensor)
      return self.case.hostIndices and isIndices(tensor) and tensor:clone() or self.place(tensor)
   end)
end

-- The output as a list of host tensors.
function Trial:forward()
   self.placedInput, self.placedTarget = self:placed(self.input), self:placed(self.target)
   local output = self.module:forward(self.placedInput, self.placedTarget)
   if type(output) == 'number' then return {torch.DoubleTensor{output}} end
   local leaves = values.leaves(values.map(output, values.snapshot))
   assert(leaves[1], 'there is no output')
   return leaves
end

--- Runs both passes. Returns a list of {name, host tensor}.
function Trial:run()
   local results, module, scale = {}, self.module, self.case.scale or SCALE
   local function note(name, tensors)
      for i, tensor in ipairs(tensors) do
         results[#results + 1] = {name .. (i > 1 and i or ''), values.snapshot(tensor)}
      end
   end
   note('output', self:forward())
   for _, field in ipairs(self.case.state or {}) do note(field, {(assert(module[field], field .. ' is missing'))}) end

   -- Each slope is {name, the tensor, the loss's derivative by it}.
   self.slopes, self.weights = {}, {torch.DoubleTensor{1}}
   local before = values.map(self.gradients, values.snapshot)
   local gradInput
   if self.isCriterion then
      gradInput = module:backward(self.placedInput, self.placedTarget)
   else
      local draw = values.source(2)
      local gradOutput = values.map(module.output, function(output) return self.rounded(draw(values.sizes(output))) end)
      self.weights = values.leaves(gradOutput)
      gradInput = module:backward(self.placedInput, self:placed(gradOutput), scale)
   end

   local gradInputs, inputs, real = values.leaves(gradInput), values.leaves(self.input), {}
   for i, input in ipairs(self.case.noGradInput and {} or inputs) do
      if not isIndices(input) then
         real[#real + 1] = assert(gradInputs[i], 'the gradInput is missing')
         table.insert(self.slopes, {'gradInput', input, values.snapshot(gradInputs[i])})
      end
   end
   note('gradInput', real)
   note('gradParameter', self.gradients)
   for i, gradient in ipairs(self.gradients) do
      local added = values.snapshot(gradient):add(-1, before[i]):div(scale)
      table.insert(self.slopes, {'gradParameter' .. i, self.parameters[i], added})
   end
   if self.case.finish then note('the finished state', self.case.finish(module)) end
   return results
end

function Trial:loss()
   local total = 0
   for i, output in ipairs(self:forward()) do total = total + output:dot(self.weights[i]) end
   return total
end

-- How the loss changes along a direction, by central differences.
function Trial:rate(tensor, direction, step)
   local original, losses = values.snapshot(tensor), {}
   for i, sign in ipairs{1, -1} do
      tensor:copy(original:clone():add(sign * step, direction))
      losses[i] = self:loss()
   end
   tensor:copy(original)
   return (losses[1] - losses[2]) / (2 * step)
end

--- After `run`: raises unless finite differences confirm each gradient.
function Trial:checkSlopes()
   local draw = values.source(3)
   for _, slope in ipairs(self.slopes) do
      local name, tensor, gradient = unpack(slope)
      local measured, expected, isClose
      -- A step may cross a corner of the function, or drown in rounding, so there are several tries.
      for _, step in ipairs{2^-8, 2^-11, 2^-5, 2^-13} do
         local direction = draw(values.sizes(tensor))
         measured, expected = self:rate(tensor, direction, step), gradient:dot(direction)
         isClose = math.abs(measured - expected) <= 5e-3 * math.sqrt(gradient:dot(gradient)) + 1e-4
         if isClose then break end
      end
      if not isClose then
         error(('%s gives a slope of %.5g, and finite differences give %.5g'):format(name, expected, measured), 0)
      end
   end
end

return Trial
