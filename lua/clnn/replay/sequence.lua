-- The passes of an nn.Sequential, in the form that clcore/graph.lua describes. A step is one module.

local sequence = {}

local function call(network, at, method, ...)
   local module = network.modules[at]
   if network.rethrowErrors then return network:rethrowErrors(module, at, method, ...) end
   return module[method](module, ...)
end

local function forwardPass(count)
   local pass = {method = 'updateOutput', order = 1, count = count, last = count, sources = {}, alwaysRuns = {}}
   for i = 1, count do pass.sources[i] = {i == 1 and 'input' or i - 1} end
   function pass.moduleAt(network, i) return network.modules[i] end
   function pass.fields(network, i, visit) visit(network.modules, i) end
   function pass.run(network, i, values) return call(network, i, 'updateOutput', values[pass.sources[i][1]]) end
   return pass
end

local function backwardPass(count, method)
   local accumulates = method == 'accGradParameters'
   local order = accumulates and 3 or 2
   local pass = {method = method, order = order, count = count, last = count, sources = {}, alwaysRuns = {}}
   for i = 1, count do pass.sources[i] = {i == 1 and 'gradOutput' or i - 1, 'scale', i == count and 'input' or nil} end
   function pass.moduleAt(network, i) return network.modules[count + 1 - i] end
   function pass.fields(network, i, visit)
      visit(network.modules, count + 1 - i)
      if i < count then
         visit(network.modules, count - i, 'shallow')
         visit(network.modules[count - i], 'output')
      end
   end
   function pass.run(network, i, values)
      local at = count + 1 - i
      local module, gradOutput = network.modules[at], values[pass.sources[i][1]]
      local input = at == 1 and values.input or network.modules[at - 1].output
      if method == 'updateGradInput' then return call(network, at, method, input, gradOutput) end
      local gradInput = call(network, at, method, input, gradOutput, values.scale)
      if accumulates then return module.gradInput end
      if at > 1 then module.gradInput = gradInput end
      return gradInput
   end
   return pass
end

local passes = {updateOutput = {}, updateGradInput = {}, accGradParameters = {}, backward = {}}

--- The pass that does the work of one of a Sequential's methods.
function sequence.pass(network, method)
   local count, known = #network.modules, passes[method]
   known[count] = known[count] or (method == 'updateOutput' and forwardPass or backwardPass)(count, method)
   return known[count]
end

return sequence
