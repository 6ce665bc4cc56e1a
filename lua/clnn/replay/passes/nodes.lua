-- What replay must know of the passes of an nn.gModule, beyond what clcore/graph gives them.

-- As in Walk.lua.
jit.off(true, true)

local nodes = {}

function nodes.moduleAt(pass, network, i)
   return network.forwardnodes[pass.positions[i]].data.module
end

--- Walks what the passes use of the node at a position.
function nodes.walkNode(walk, network, position)
   local data = walk:link(walk:link(walk:link(network, 'forwardnodes'), position), 'data')
   walk:value(data, 'module')
   if walk.method == 'accGradParameters' and walk:isIdle(data, 'module') then return end
   walk:list(data, 'input')
   if walk.method == 'updateOutput' then return end
   walk:list(data, 'gradOutput')
   walk:value(data, 'gradOutputBuffer')
end

function nodes.walkStep(pass, walk, network, i)
   walk:value(network, 'nInputs')
   nodes.walkNode(walk, network, pass.positions[i])
end

return nodes
