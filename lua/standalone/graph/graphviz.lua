-- Graphs as Graphviz text, and pictures of them by the `dot` program.

local graph = package.loaded.graph

function graph._dotEscape(text)
   text = tostring(text)
   if text:find '^%a+$' then return text end
   return '"' .. text:gsub('["\\]', '\\%0'):gsub('\n', '\\n') .. '"'
end

local function statementOf(node)
   local name = node.graphNodeName and node:graphNodeName() or 'Node' .. node.id
   local attributes = {label = name .. '\n' .. node:label()}
   for key, value in pairs(node.graphNodeAttributes and node:graphNodeAttributes() or {}) do attributes[key] = value end
   local settings = {}
   for key, value in pairs(attributes) do table.insert(settings, key .. '=' .. graph._dotEscape(value)) end
   table.sort(settings)
   return ('n%d[%s];'):format(node.id, table.concat(settings, ' '))
end

function graph.Graph:todot(title)
   local lines = {'digraph G {'}
   if title then table.insert(lines, ('labelloc=t; label=%s;'):format(graph._dotEscape(title))) end
   for _, node in ipairs(self.nodes) do table.insert(lines, statementOf(node)) end
   for _, edge in ipairs(self.edges) do table.insert(lines, ('n%d -> n%d;'):format(edge.from.id, edge.to.id)) end
   return table.concat(lines, '\n') .. '\n}\n'
end

local function write(name, bytes)
   local written, problem = require('pl.utils').writefile(name, bytes, true)
   if not written then error('graph: cannot write ' .. problem, 0) end
end

-- What `dot` makes of the text. Only a temporary file's name passes through the shell.
local function render(text, algorithm, format)
   if not paths.findprogram 'dot' then error("graph: Graphviz's dot is not installed", 0) end
   if not (algorithm .. format):find '^%w+$' then error('graph: no such layout or format', 0) end
   local source = paths.tmpname()
   write(source, text)
   local pipe = assert(io.popen(('dot -K%s -T%s "%s"'):format(algorithm, format, source)))
   local picture = pipe:read '*a'
   pipe:close()
   os.remove(source)
   return picture ~= '' and picture or error(('graph: dot made no %s'):format(format), 0)
end

-- Writes NAME.dot, and NAME.svg if Graphviz is installed. With no name, it makes one up and prints it.
function graph.dot(network, title, name)
   local text, start = network:todot(title), name or os.tmpname()
   write(start .. '.dot', text)
   local canDraw = paths.findprogram 'dot'
   if canDraw then write(start .. '.svg', render(text, 'dot', 'svg')) end
   if not name then
      os.remove(start)
      print(('The graph is in %s.%s'):format(start, canDraw and 'svg' or 'dot'))
   end
end

-- The name's extension gives the format.
function graph.graphvizFile(network, algorithm, name)
   write(name, render(network:todot(), algorithm or 'dot', paths.extname(name) or 'dot'))
end

-- A row for each node: its x and y, as shares of the picture's width and height.
function graph.graphvizLayout(network, algorithm)
   local plain, places = render(network:todot(), algorithm or 'dot', 'plain'), torch.Tensor(#network.nodes, 2)
   local width, height = plain:match '^graph %S+ (%S+) (%S+)'
   for id, x, y in plain:gmatch '\nnode n(%d+) (%S+) (%S+)' do
      places[tonumber(id)] = torch.Tensor{x / width, y / height}
   end
   return places
end
