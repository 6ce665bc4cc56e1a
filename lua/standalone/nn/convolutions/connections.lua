-- nn.tables: connection tables for SpatialConvolutionMap, with a row {from, to} for each filter.
local tables = {}

-- `sources(to)` lists the input planes of an output plane.
local function connect(outputs, sources)
   local rows = {}
   for to = 1, outputs do
      for _, from in ipairs(sources(to)) do table.insert(rows, {from, to}) end
   end
   return torch.Tensor(rows)
end

function tables.full(inputs, outputs)
   local all = torch.range(1, inputs):totable()
   return connect(outputs, function() return all end)
end

function tables.oneToOne(planes)
   return connect(planes, function(to) return {to} end)
end

-- Deals `fanIn` planes to each output from a shuffled pack, which is shuffled again when it runs short.
function tables.random(inputs, outputs, fanIn)
   inputs, fanIn = tonumber(inputs), tonumber(fanIn)
   if fanIn > inputs then error(('nn.tables.random: cannot pick %d of %d planes'):format(fanIn, inputs), 2) end
   local pack, dealt = torch.randperm(inputs), 0
   return connect(outputs, function()
      local hand = pack:narrow(1, dealt + 1, fanIn):totable()
      dealt = dealt + fanIn
      if dealt + fanIn > inputs then pack, dealt = torch.randperm(inputs), 0 end
      return hand
   end)
end

return tables
