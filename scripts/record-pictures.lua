-- Writes spec/companions/image/recorded.lua from Torch7's image and graphicsmagick rocks. From the repository's root:
--   TORCH7_PREFIX=... scripts/th scripts/record-pictures.lua

assert(not torch._standalone, 'the values must come from Torch7: set TORCH7_PREFIX')
local image, gm = require 'image', require 'graphicsmagick'
local cases = dofile 'spec/companions/image/cases.lua'

local lines = {"-- Written by scripts/record-pictures.lua from Torch7's image and GraphicsMagick 1.3.40.", 'return {'}
for _, case in ipairs(cases) do
   lines[#lines + 1] = ("   {'%s', %.7g, %.7g, %.7g},"):format(unpack(cases.summarize(cases.evaluate(case, image, gm))))
end
assert(require 'pl.utils'.writefile('spec/companions/image/recorded.lua', table.concat(lines, '\n') .. '\n}\n'))
