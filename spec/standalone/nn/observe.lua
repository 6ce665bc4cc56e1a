-- Runs the cases and sums up what happens as one line each, to compare the standalone host's with Torch7's.
-- Run as a script in Torch7, from the root of the repository, it prints spec/fixtures/torch7-nn.tsv.
require 'nngraph'
require 'optim'

local observe = {}

local graphs = {}

function graphs.cell()
   local x, h = nn.Identity()(), nn.Identity()()
   local sums = nn.CAddTable(){nn.Linear(3, 4)(x), nn.Linear(2, 4)(h)}
   local gate, value = nn.SplitTable(2)(nn.Reshape(2, 2)(sums)):split(2)
   local scaled = nn.Mul()(gate)
   local product = nn.CMulTable(){nn.CMul(2)(value), scaled}
   return nn.gModule({x, h}, {nn.CAddTable(){product, scaled, h}, product})
end

function graphs.chain()
   local x = -nn.Identity()
   local hidden = x - nn.Linear(3, 2) - nn.Exp()
   return nn.gModule({x}, {{x, hidden} - nn.JoinTable(1) - nn.Linear(5, 2)})
end

function observe.evaluate(expression)
   local scope = {nn = nn, torch = torch, graphs = graphs, r = torch.randn}
   function scope.p(...) return torch.rand(...):mul(0.8):add(0.1) end
   function scope.classes(count, ...) return torch.rand(...):mul(count):floor():add(1) end
   function scope.sparse(count, rows)
      return torch.cat(torch.randperm(count):sub(1, rows):sort(), torch.randn(rows), 2)
   end
   return setfenv(assert(loadstring('return ' .. expression)), scope)()
end

-- Sizes, and a sum whose weights tell positions apart.
function observe.digest(value)
   if type(value) == 'number' then return ('%.9f'):format(value) end
   local parts = {}
   if torch.isTensor(value) and value:dim() > 0 then
      local flat, sum = value:double():contiguous():view(-1), 0
      for i = 1, flat:nElement() do sum = sum + flat[i] * math.cos(i) end
      return table.concat(value:size():totable(), 'x') .. '=' .. observe.digest(sum)
   end
   for i, item in ipairs(type(value) == 'table' and value or {}) do parts[i] = observe.digest(item) end
   return '{' .. table.concat(parts, ' ') .. '}'
end

function observe.build(case)
   torch.manualSeed(7)
   local module = observe.evaluate(case[1]:find('^graphs') and case[1] or 'nn.' .. case[1])
   return module, observe.evaluate(case[2]), case[3] and observe.evaluate(case[3])
end

local function randomLike(value)
   if torch.isTensor(value) then return torch.randn(value:size()):typeAs(value) end
   local result = {}
   for i, item in ipairs(value) do result[i] = randomLike(item) end
   return result
end

-- The initial parameters, then the results of a forward and a backward pass.
function observe.pass(module, input, target, scale)
   if target then return observe.digest{(module:forward(input, target)), module:backward(input, target)} end
   local initial = observe.digest((module:parameters()))
   module:zeroGradParameters()
   local output = observe.digest(module:forward(input))
   local gradInput = observe.digest(module:backward(input, randomLike(module.output), scale or 0.5))
   return table.concat({initial, output, gradInput, observe.digest((select(2, module:parameters())))}, ' ')
end

function observe.computed(case)
   local module, input, target = observe.build(case)
   return tostring(module):gsub('%s+', ' ') .. ' ' .. observe.pass(module, input, target, case.scale)
end

observe.delegated = observe.computed

function observe.optimisers(case)
   torch.manualSeed(7)
   local method, config = optim[case:match('^%w+')], observe.evaluate(case:match('%b{}'))
   local x, curvature, losses = torch.randn(4), torch.Tensor{1, 2, 3, 5}, {}
   local function bowl(point)
      local gradient = torch.cmul(point, curvature)
      return gradient:dot(point) / 2, gradient
   end
   for step = 1, 4 do losses[step] = select(2, method(bowl, x, config)) end
   return observe.digest{x, losses}
end

function observe.name(case)
   return type(case) == 'table' and table.concat(case, ' on ') or case
end

if not ... then
   local cases = require 'spec.standalone.nn.cases'
   io.write('# Printed by spec/standalone/nn/observe.lua in Torch7 (torch7 814ea4a, nn 8726825, optim a5ceed7).\n')
   for _, kind in ipairs{'computed', 'delegated', 'optimisers'} do
      for _, case in ipairs(cases[kind]) do io.write(observe.name(case), '\t', observe[kind](case), '\n') end
   end
end

return observe
