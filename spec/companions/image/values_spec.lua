local cases = require 'spec.companions.image.cases'
local gm, image = require 'companions.graphicsmagick', require 'companions.image'
local recorded = require 'spec.companions.image.recorded'
local support = require 'spec.support'

describe("image and graphicsmagick give Torch7's values:", function()
   assert.equal(#cases, #recorded)
   for index, case in ipairs(cases) do
      it(case, function()
         local summary, expected = cases.summarize(cases.evaluate(case, image, gm)), recorded[index]
         assert.equal(expected[1], summary[1])
         -- GraphicsMagick computes in 16 bits, and a byte that is half way may round to either side.
         local tolerance = case:find '^gm.*"float"' and 2e-3 or case:find 'rgb2hs.%(bytes' and 2 or 1e-4
         for at = 2, 4 do assert.near(expected[at], summary[at], tolerance + 1e-6 * math.abs(expected[at])) end
      end)
   end
end)

describe('image', function()
   local function picture() return cases.evaluate('wave(3, 9, 11):float()') end

   local CALLS = {
      scale = {5, 13}, crop = {1, 2, 7, 8}, translate = {1, 2}, rotate = {0.4}, hflip = {}, vflip = {}, rgb2lab = {},
      rgb2y = {}, convolve = {torch.FloatTensor{{1, 2}, {3, 4}}}, warp = {torch.FloatTensor(2, 4, 5):fill(0.3)},
      drawText = {'a', 1, 1}, drawRect = {2, 2, 5, 5},
   }

   it('gives a ClTensor for a ClTensor', function()
      for name, arguments in pairs(CALLS) do
         local result = image[name](picture():cl(), unpack(arguments))
         assert.equal('torch.ClTensor', torch.type(result), name)
         assert.is_true(result:float():equal(image[name](picture(), unpack(arguments))), name)
      end
      assert.is_true(image.compressPNG(picture():cl()):equal(image.compressPNG(picture())))
      assert.is_true(image.toDisplayTensor(picture():cl()):equal(image.toDisplayTensor(picture())))
   end)

   it('fills a result that is the source, a strided view, or of another type', function()
      local expected, same = image.rgb2hsv(picture()), picture()
      assert.is_true(image.rgb2hsv(same, same):equal(expected))
      local wide = torch.FloatTensor(3, 9, 20):zero()
      image.rgb2hsv(wide:narrow(3, 2, 11), picture())
      assert.is_true(wide:narrow(3, 2, 11):equal(expected))
      assert.is_true(image.rgb2hsv(torch.DoubleTensor(), picture()):float():equal(expected))
   end)

   it('draws letters with ink, accents too, and in place only when asked', function()
      local black, inks = torch.ByteTensor(3, 8, 7):zero(), {}
      for index, letter in ipairs{' ', 'e', 'é'} do inks[index] = image.drawText(black, letter, 0, 0):sum() end
      assert.is_true(inks[1] == 0 and inks[2] > 0 and inks[3] > inks[2])
      assert.equal(0, black:sum())
      image.drawText(black, 'e', 0, 0, {inplace = true})
      assert.equal(inks[2], black:sum())
   end)

   it('has sample pictures of the sizes that programs expect', function()
      assert.same({3, 512, 512}, image.lena():size():totable())
      assert.same({257, 271}, image.fabio():size():totable())
   end)

   it('names the function, the argument and the sizes in an error', function()
      assert.matches('image.scale: src must be .* of size 2x3x4x5',
         support.raised(image.scale, torch.Tensor(2, 3, 4, 5), 2))
      assert.matches('image.crop: 11x2 pixels from %(1, 0%) .* 3x9x11',
         support.raised(image.crop, picture(), 1, 0, 12, 2))
      assert.matches("the mode must be one of .* not 'cubic'", support.raised(image.scale, picture(), 2, 2, 'cubic'))
      assert.matches('image.rgb2lab: src must be', support.raised(image.rgb2lab, picture():byte()))
      assert.matches('0x3 pixels', support.raised(image.scale, picture(), 0, 3))
   end)
end)
