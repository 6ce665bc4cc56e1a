-- The standalone host's nngraph: networks written as function calls on nodes.
require 'nn'
local graph = require 'graph'

nngraph = {}
require 'nngraph.Node'
require 'nngraph.gModule'

local errors = require 'clcore.errors'

-- module() starts a graph; module(node) and module{node, ...} continue one.
function nn.Module:__call__(...)
   local count, sources = select('#', ...), ...
   if count > 1 then error('a module takes one node or one table of nodes: use module{a, b}, not module(a, b)', 2) end
   if count == 1 and sources == nil then error('the node given to ' .. torch.type(self) .. ' is nil', 2) end
   local node = nngraph.Node{module = self}
   for i, source in ipairs(torch.type(sources) == 'table' and sources or {sources}) do
      if not torch.isTypeOf(source, 'nngraph.Node') then
         errors.raise('input %d of %s must be an nngraph.Node, got %s', i, torch.type(self), torch.type(source))
      end
      node:add(source, true)
   end
   return node
end

function nn.Criterion:__call__(...)
   return nn.ModuleFromCriterion(self)(...)
end

-- `-module` starts a chain, and `node - module` or `{nodes} - module` continues it.
function nn.Module:__unm__()
   return self()
end

function nn.Module.__sub__(sources, module)
   return module(sources)
end

nngraph.Node.__sub__ = nn.Module.__sub__

require 'nngraph.ModuleFromCriterion'
require 'nngraph.nest'

-- Names the unnamed nodes among the local variables of the caller, or of the function `level` calls up, after those.
function nngraph.annotateNodes(level)
   for index = 1, math.huge do
      local name, value = debug.getlocal(1 + (level or 1), index)
      if not name then break end
      if torch.isTypeOf(value, 'nngraph.Node') and not value.data.annotations.name then value:annotate{name = name} end
   end
end

-- While it is on, a network that fails writes a picture of itself.
function nngraph.setDebug(enabled)
   nngraph._debug = enabled
end

function nngraph.display(network)
   graph.dot(network.fg or network, network.name)
end

nngraph.simple_print = {dot = graph.dot, todot = graph.Graph.todot}

-- The parts that programs require by Torch7's names for them.
for _, name in ipairs{'nngraph.node', 'nngraph.gmodule', 'nngraph.graphinspecting', 'nngraph.JustElement',
      'nngraph.JustTable', 'graph.Node', 'graph.Edge'} do
   package.loaded[name] = true
end
package.loaded['nngraph.simple_print'] = nngraph.simple_print

return nngraph
