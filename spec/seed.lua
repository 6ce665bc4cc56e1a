-- Seeds Torch's generator before each file and each test, so that a test draws the same numbers in every run.

local busted = require 'busted'

local function seed()
   torch.manualSeed(1)
   return nil, true -- lets busted's other subscribers run
end

busted.subscribe({'file', 'start'}, seed)
busted.subscribe({'test', 'start'}, seed)
