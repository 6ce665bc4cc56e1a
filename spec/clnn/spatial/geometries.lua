-- Cases of random but seeded geometries, for each of the generators. See lua/clnn/test/check.lua for their fields.

local generators = require 'spec.clnn.spatial.generators'

local ROUNDS = 8

local cases = {}
for name, generate in require('pl.tablex').sort(generators) do
   for round = 1, ROUNDS do
      local function build()
         torch.manualSeed(round)
         return generate()
      end
      local function input(draw)
         local _, sizes, single = build()
         if not single and round % 2 == 0 then table.insert(sizes, 1, round % 3 + 1) end
         return draw(sizes, -2, 2)
      end
      cases[#cases + 1] = {name = name .. '/' .. round, build = build, input = input, contiguous = true,
         noDifferences = true}
   end
end

return cases
