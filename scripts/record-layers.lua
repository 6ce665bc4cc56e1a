-- Records what Torch7's CPU modules give for the groups of clnn.test, and for the specs' groups `stock` and
-- `geometries`. From the repository's root:
--   TORCH7_PREFIX=... scripts/th scripts/record-layers.lua [group...]

require 'clnn'
assert(not torch._standalone, 'the values must come from Torch7: set TORCH7_PREFIX')
local check = require 'clnn.test.check'

local HEADING = "-- Written by scripts/record-layers.lua from torch/nn's CPU modules (8726825), in double precision.\n"

local function entry(case)
   local lines = {}
   for i, digest in ipairs(check.digests(check.onCpu(case))) do
      for at = 2, #digest do digest[at] = ('%.7g'):format(digest[at]) end
      lines[i] = ("{'%s', %s}"):format(digest[1], table.concat(digest, ', ', 2))
   end
   return ("   ['%s'] = {\n      %s},\n"):format(case.key, table.concat(lines, ',\n      '))
end

package.path = './?.lua;' .. package.path
local groups = {
   stock = {cases = 'spec.clnn.stock_cases', file = 'spec/fixtures/recorded/stock.lua'},
   geometries = {cases = 'spec.clnn.spatial.geometries', file = 'spec/fixtures/recorded/geometries.lua'},
}
for _, name in ipairs(require 'clnn.test.groups') do
   groups[name] = {cases = 'clnn.test.cases.' .. name, file = ('lua/clnn/test/recorded/%s.lua'):format(name)}
end

for _, name in ipairs(#arg > 0 and arg or require('pl.tablex').keys(groups)) do
   local group = groups[name] or error('there is no group ' .. name, 0)
   local text = {HEADING, 'return {\n'}
   for _, case in ipairs(require(group.cases)) do
      for _, variant in ipairs(check.variants(case)) do
         local ran, result = pcall(entry, variant)
         text[#text + 1] = ran and result or error(variant.key .. ': ' .. result, 0)
      end
   end
   local file = assert(io.open(group.file, 'w'))
   assert(file:write(table.concat(text), '}\n'))
   assert(file:close())
end
