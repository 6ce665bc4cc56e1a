-- The containers, and nngraph.

require 'cltorch.model.onnx.vectors'
local rules = require 'cltorch.model.onnx.rules'

local composite = rules.composite

local function inTurn(g, m, x)
   for _, module in ipairs(m.modules) do x = g:apply(module, x) end
   return x
end

local function branches(g, m, inputOf)
   local outputs = {}
   for i, module in ipairs(m.modules) do outputs[i] = g:apply(module, inputOf(i)) end
   return outputs
end

local function onSameInput(g, m, x)
   return branches(g, m, function() return x end)
end

composite('Sequential LayerNormalization Decorator DontCast NaN', inTurn)
composite('ConcatTable', onSameInput)
composite('Concat', function(g, m, x) return g:apply(nn.JoinTable(m.dimension), onSameInput(g, m, x)) end)
composite('ParallelTable', function(g, m, x)
   return branches(g, m, function(i) return x[i] or error(('its input has no item %d'):format(i), 0) end)
end)

composite('Parallel', function(g, m, x)
   local outputs = branches(g, m, function(i) return g:apply(nn.Select(m.inputDimension, i), x) end)
   return g:apply(nn.JoinTable(m.outputDimension), outputs)
end)

composite('MapTable', function(g, m, x)
   local outputs = {}
   m:resize(#x)
   for i, item in ipairs(x) do outputs[i] = g:apply(m.modules[i], item) end
   return outputs
end)

composite('WeightNorm', function(g, m, x)
   m:updateWeight()
   return inTurn(g, m, x)
end)

-- Smaller outputs are centred among zeros. By how much depends on the picture, so the graph works that out.
composite('DepthConcat', function(g, m, x)
   local outputs, sizes, mask = onSameInput(g, m, x), {}, {}
   local joined = outputs[1].tensor:size():fill(0)
   for i, output in ipairs(outputs) do
      sizes[i] = g:sizes(output)
      for dim = 1, #joined do
         joined[dim] = dim == m.dimension and joined[dim] + output:size(dim) or math.max(joined[dim], output:size(dim))
         mask[dim] = dim == m.dimension and 0 or 1
      end
   end
   local largest, padded = g:op('Max', sizes), {}
   for i, output in ipairs(outputs) do
      local lack = g:op('Mul', {g:op('Sub', {largest, sizes[i]}), g:ints(mask)})
      local before = g:op('Div', {lack, g:int(2)})
      padded[i] = g:op('Pad', {output, g:list(before, g:op('Sub', {lack, before}))})
   end
   return g:value(g:op('Concat', padded, {axis = m.dimension - 1}), torch.Tensor(joined):fill(1))
end)

composite('Bottle', function(g, m, x)
   local leading = x.rank - m.nInputDim + 1
   if leading <= 1 then return inTurn(g, m, x) end
   local direct = m.nInputDim == 2 and rules.overLastDimension(g, m.modules[1], x)
   if direct then return direct end
   local sizes = x.tensor:size():totable()
   local merged = x.tensor:contiguous():view(-1, unpack(sizes, leading + 1))
   local y = inTurn(g, m, g:value(g:reshape(x, {-1}, g:sizes(x, leading + 1)), merged))
   sizes = {unpack(sizes, 1, leading)}
   for dim = 2, y.rank do table.insert(sizes, y:size(dim)) end
   return g:value(g:reshape(y, g:sizes(x, 1, leading), g:sizes(y, 2)), y.tensor:contiguous():view(unpack(sizes)))
end)

composite('gModule', function(g, m, x)
   local count = m.nInputs or #m.innode.children
   if count > 1 and #x ~= count then error(('it takes %d inputs'):format(count), 0) end
   local outputOf = {}
   for _, node in ipairs(m.forwardnodes) do
      local data, inputs = node.data, {}
      for i, source in ipairs(data.mapindex or {}) do inputs[i] = outputOf[source] end
      local value = #inputs == 1 and inputs[1] or inputs
      if data == m.innode.data then value = x end
      if data.module then value = g:apply(data.module, value) end
      outputOf[data] = data.selectindex and value[data.selectindex] or value
   end
   return outputOf[m.outnode.data]
end)

composite('nngraph.JustElement', function(_, _, x) return x[1] end)
composite('nngraph.JustTable', function(_, _, x) return {x} end)
