-- A step of a network. Its children are the nodes that it reads, and `data.mapindex` lists their data in order.
local Node, parent = torch.class('nngraph.Node', 'graph.Node')

-- Where the program made the node: the nearest caller outside the standalone host.
local function origin()
   local ownFolder = debug.getinfo(1, 'S').source:match('^(.*)nngraph[/\\]')
   for level = 3, 12 do
      local frame = debug.getinfo(level, 'Sl')
      if not frame then break end
      if frame.currentline > 0 and frame.source:sub(1, #ownFolder) ~= ownFolder then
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
      error(('%s reads the same node twice; pass one of them through nn.Identity'):format(self:describe()), 0)
   end
   table.insert(sources, child.data)
   sources[child.data] = #sources
   child.data.reverseMap[self] = true
end

function Node:annotate(annotations)
   for key, value in pairs(annotations) do self.data.annotations[key] = value end
   return self
end

local function reading(source, data)
   local node = nngraph.Node(data)
   node:add(source, true)
   return node
end

-- One node for each item of this node's output, which must be a table of `count`.
function Node:split(count)
   if count == 1 then return nngraph.JustElement()(self) end
   local whole, parts = reading(self, {nSplitOutputs = count}), {}
   for i = 1, count do
      parts[i] = reading(whole, {selectindex = i, annotations = {_debugLabel = self:origin() .. '-' .. i}})
   end
   return unpack(parts)
end

-- Files from early versions have no annotations.
local function annotationsOf(node)
   return node.data.annotations or {}
end

function Node:origin()
   return annotationsOf(self)._debugLabel or '[?]'
end

-- The node, as a message names it.
function Node:describe()
   local module, name = self.data.module, annotationsOf(self).name
   return ('the %snode%s made at %s'):format(module and torch.type(module) .. ' ' or '',
      name and (" '%s'"):format(name) or '', self:origin())
end

-- These three are what a picture of the graph shows.
function Node:graphNodeName()
   local name = annotationsOf(self).name
   return name and ('%s (%d)'):format(name, self.id) or 'Node' .. self.id
end

function Node:label()
   local data, lines = self.data, {annotationsOf(self).description}
   table.insert(lines, data.module and tostring(data.module))
   table.insert(lines, data.nSplitOutputs and 'split in ' .. data.nSplitOutputs)
   table.insert(lines, data.selectindex and 'item ' .. data.selectindex)
   return table.concat(lines, '\n')
end

function Node:graphNodeAttributes()
   local attributes = {tooltip = self:origin()}
   for key, value in pairs(annotationsOf(self).graphAttributes or {}) do attributes[key] = value end
   return attributes
end
