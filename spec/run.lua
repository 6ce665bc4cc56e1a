-- Starts busted inside `th`. Torch's classes live in the Lua registry, so spec files cannot be insulated.

require 'cltorch'
table.insert(arg, 1, '--no-auto-insulate')
table.insert(arg, 1, '--helper=spec/seed.lua')
require 'busted.runner'{standalone = false, output = 'plainTerminal'}
