-- Writes files that must be the same, byte for byte, on every system, and reads them back.
-- Usage: th spec/portability/files.lua FOLDER

require 'nn'
local image = require 'image'

local folder = assert(arg[1], 'a folder is needed')
assert(paths.mkdir(folder))
torch.manualSeed(1)

-- A Lua number can hold neither.
local LONGS = {0x7fffffffffffffffLL, -9007199254740993LL}
local longs = torch.LongTensor(#LONGS)
for i, value in ipairs(LONGS) do longs:data()[i - 1] = value end

local saved = {
   longs = longs, text = 'é\r\n\26\0', floats = torch.FloatTensor{0.1, 1e-30, -3e38, math.huge},
   doubles = torch.Tensor{1 / 3, 1e-300, 1e21}, random = torch.rand(3, 4), order = torch.randperm(9):long(),
   network = nn.Sequential():add(nn.Linear(3, 2)):add(nn.Tanh()),
}
for _, format in ipairs{'binary', 'ascii'} do
   local file = paths.concat(folder, format .. ' é 日本.t7')
   torch.save(file, saved, format)
   local loaded = torch.load(file, format)
   for i, value in ipairs(LONGS) do assert(loaded.longs:data()[i - 1] == value, 'a long changed in ' .. format) end
   assert(loaded.text == saved.text and loaded.doubles:equal(saved.doubles), 'a value changed in ' .. format)
end

local picture, file = torch.range(0, 47):byte():view(3, 4, 4), paths.concat(folder, 'é 日本.ppm')
image.save(file, picture)
assert(image.load(file, 3, 'byte'):equal(picture), 'the picture changed')
