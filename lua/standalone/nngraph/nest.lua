-- Nodes that wrap values in tables, and unwrap them.

local JustTable = torch.class('nngraph.JustTable', 'nn.Module')

function JustTable:updateOutput(input)
   self.output = {input}
   return self.output
end

function JustTable:updateGradInput(_, gradOutput)
   self.gradInput = gradOutput[1]
   return self.gradInput
end

local JustElement = torch.class('nngraph.JustElement', 'nn.Module')

function JustElement:updateOutput(input)
   if torch.type(input) ~= 'table' or #input ~= 1 then error('nngraph.JustElement: expected a table of one item', 0) end
   self.output = input[1]
   return self.output
end

function JustElement:updateGradInput(_, gradOutput)
   self.gradInput = {gradOutput}
   return self.gradInput
end

-- Both hand on tensors that are not theirs, so they must let go of them rather than empty them.
for _, class in ipairs{JustTable, JustElement} do
   function class:clearState()
      self.output, self.gradInput = torch.Tensor(), torch.Tensor()
      return self
   end
end

-- A node whose output is nested as the given tables of nodes are.
function nngraph.nest(nodes, surplus)
   if surplus ~= nil then error('nngraph.nest takes one node or one table: use nest{a, b}, not nest(a, b)', 2) end
   if torch.isTypeOf(nodes, 'nngraph.Node') then return nodes end
   if torch.type(nodes) ~= 'table' or #nodes == 0 then
      error('nngraph.nest: expected a node or a table of them, got ' .. torch.type(nodes), 2)
   end
   local parts = {}
   for i, part in ipairs(nodes) do parts[i] = nngraph.nest(part) end
   return (#parts == 1 and nngraph.JustTable() or nn.Identity())(parts)
end
