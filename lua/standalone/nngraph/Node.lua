-- A step of a network. Its children are the nodes that it reads, and `data.mapindex` lists their data in order.
local Node, parent = torch.class('nngraph.Node', 'graph.Node')

-- Where the program made the node: the nearest caller outside the standalone host.
local function origin()
   local host = debug.getinfo(1, 'S').source:match('^(.*)nngraph[/\\]')
   for level = 3, 12 do
      local frame = debug.getinfo(level, 'Sl')
      if not frame then break end
      if frame.currentline > 0 and frame.source:sub(1, #host) ~= host then
         return ('[%s]:%d'):format(frame.short_src, frame.currentline)
      end
   end
   return '[?]'
end

function Node:__init(data)
   parent.__init(self, data)
   data.mapindex, data.reverseMap = data.mapindex or {}, data.reverseMap or {}
   data.annotations = data.annotations or {}
   data.annotations._debugLabel = data.annotations._debugLabel or origin()
end

function Node:add(child, isInput)
   parent.add(self, child)
   if not isInput then return end
   local sources = self.data.mapindex
   if sources[child.data] then
      error(('%s reads the same node twice; pass one of them through nn.Identity'):format(self:label()), 0)
   end
   table.insert(sources, child.data)
   sources[child.data] = #sources
   child.data.reverseMap[self] = true
end

function Node:annotate(annotations)
   for key, value in pairs(annotations) do self.data.annotations[key] = value end
   return self
end

-- One node for each item of this node's output, which must be a table of `count`.
function Node:split(count)
   if count == 1 then return nngraph.Node{selectindex = 1}:readFrom(self) end
   local whole, parts = nngraph.Node{nSplitOutputs = count}:readFrom(self), {}
   for i = 1, count do parts[i] = nngraph.Node{selectindex = i}:readFrom(whole) end
   return unpack(parts)
end

function Node:readFrom(source)
   self:add(source, true)
   return self
end

function Node:label()
   local data = self.data
   return ('the %snode%s made at %s'):format(data.module and torch.type(data.module) .. ' ' or '',
      data.annotations.name and (" '%s'"):format(data.annotations.name) or '', data.annotations._debugLabel)
end
