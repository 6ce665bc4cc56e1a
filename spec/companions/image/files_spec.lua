local gm, image = require 'companions.graphicsmagick', require 'companions.image'
local support = require 'spec.support'

local PICTURES = 'spec/companions/image/pictures/'

-- What each file in that folder shows.
local function ramps()
   local x = torch.range(0, 19):double():view(1, 1, 20):expand(1, 12, 20)
   local y = torch.range(0, 11):double():view(1, 12, 1):expand(1, 12, 20)
   return torch.cat({x * 12, y * 20, x * -6 - y * 8 + 240}, 1):byte()
end

local function distance(first, second)
   return (first:double() - second:double()):abs():max()
end

local function asBytes(text)
   return torch.ByteTensor(torch.ByteStorage():string(text))
end

describe('picture files', function()
   local folder
   before_each(function() folder = support.newFolder() .. '/' end)
   after_each(function() paths.rmall(folder, 'yes') end)

   local function refusal(bytes)
      support.write(folder .. 'bad.jpg', bytes)
      local message = support.raised(image.load, folder .. 'bad.jpg')
      assert.matches('image.load: cannot load <' .. folder .. 'bad.jpg>: ', message, 1, true)
      return message
   end

   it('of every kind load as RGB', function()
      for name in ('progressive.jpg cmyk.jpg palette.png transparent.png interlaced-16.png'):gmatch '%S+' do
         local errors = ramps():float() - image.load(PICTURES .. name, 3, 'byte'):float()
         assert.is_true(errors:abs():mean() <= (name:find 'png' and 0 or 4), name)
      end
      assert.same({4, 12, 20}, image.getSize(PICTURES .. 'transparent.png'):totable())
      assert.equal(255 * 239, image.load(PICTURES .. 'transparent.png', nil, 'byte')[4]:sum())
      assert.same({{{0, 1}}}, image.decompress(asBytes 'P2\r\n# a comment\r\n2 1\r\n15\r\n0 15\r\n'):totable())
      assert.same({{{258 / 65535}}}, image.decompress(asBytes 'P5 1 1 65535\n\1\2', 1, 'double'):totable())
   end)

   it('of the other formats load by their content, in both packages', function()
      local exact = 'animated.gif lossless.webp plain.bmp packed.tga palette.tif cmyk.tif '
      for name in (exact .. 'lossy.webp jpeg.tif arithmetic.jpg thirds.jpg'):gmatch '%S+' do
         support.write(folder .. 'misnamed.jpg', support.read(PICTURES .. name))
         local picture = image.load(folder .. 'misnamed.jpg', nil, 'byte')
         assert.same({3, 12, 20}, picture:size():totable(), name)
         assert.same({3, 12, 20}, image.getSize(folder .. 'misnamed.jpg'):totable(), name)
         assert.is_true((ramps():float() - picture:float()):abs():mean() <= (exact:find(name) and 0 or 5), name)
         assert.equal(0, distance(picture, gm.Image(folder .. 'misnamed.jpg'):toTensor('byte', 'RGB', 'DHW')))
      end
      assert.equal(255 * 239, image.load(PICTURES .. 'transparent.gif', nil, 'byte')[4]:sum())
   end)

   it('load upright, unless that is turned off', function()
      finally(function() image.autoOrient = true end)
      for name in ('2.png 3.webp 4.png 5.tif 6.jpg 7.png 8.webp'):gmatch '%S+' do
         local file = PICTURES .. 'turned-' .. name
         assert.is_true(distance(ramps(), image.load(file, 3, 'byte')) <= (name:find 'jpg' and 16 or 0), name)
         assert.same({3, 12, 20}, image.getSize(file):totable())
         assert.same({20, 12, 20}, {gm.info(file).width, select(2, gm.Image(file):size()), (gm.Image(file):size())})
      end
      image.autoOrient = false
      assert.equal(0, distance(ramps():transpose(2, 3), image.load(PICTURES .. 'turned-5.tif', 3, 'byte')))
      assert.same({3, 20, 12}, image.getSize(PICTURES .. 'turned-6.jpg'):totable())
      assert.same({12, 20}, {gm.Image(PICTURES .. 'turned-6.jpg'):size()})
   end)

   it('in JPEG load if every scan is whole, whatever is around the scans', function()
      for _, name in ipairs{'progressive.jpg', 'cmyk.jpg'} do
         local whole = support.read(PICTURES .. name)
         local strayBytes = whole:gsub('\255\219', '\0\0%0', 1)
         for _, bytes in ipairs{whole:sub(1, -3), whole:sub(1, -3) .. '\0\0\0', whole .. 'more', strayBytes} do
            assert.equal(0, distance(image.load(PICTURES .. name), image.decompress(asBytes(bytes))))
         end
         -- A harmless warning must not hide a later one.
         assert.matches('truncated or corrupt', refusal(strayBytes:sub(1, -12)))
      end
      local withoutLastScan = support.read(PICTURES .. 'progressive.jpg'):match '^(.*)\255\218'
      assert.matches('ends before its last scan', refusal(withoutLastScan))
   end)

   it('keep their colour profile through graphicsmagick, which converts from one to another', function()
      local function bytesOf(picture) return picture:toTensor('byte', 'RGB', 'DHW') end
      local srgb, picture = gm.Image(PICTURES .. 'srgb.png'):profile 'icm', gm.Image(PICTURES .. 'swapped.jpg')
      local swapped, stored = picture:profile 'icm', bytesOf(picture)
      for _, format in ipairs{'PNG', 'JPEG'} do
         local written = picture:clone():size(10, 6):format(format):toString()
         assert.equal(swapped, gm.Image():fromString(written):profile 'icm')
      end
      -- A PPM file has no room for a profile.
      assert.is_true(distance(ramps(), image.decompress(asBytes(picture:format 'PPM':toString()), 3, 'byte')) <= 4)

      -- As waifu2x does: to sRGB, and back.
      local converted = bytesOf(picture:profile('icm', srgb):removeProfile())
      assert.is_nil(picture:profile 'icm')
      assert.is_true(distance(ramps(), converted) <= 4)
      local result = gm.Image(converted, 'RGB', 'DHW'):profile('icm', srgb):profile('icm', swapped)
      assert.is_true(distance(stored, bytesOf(result)) <= 1)
      assert.matches('not an ICC profile', support.raised(result.profile, result, 'icm', 'text'))

      local grey = gm.Image(PICTURES .. 'linear-grey.png')
      local linear = grey:profile 'icm'
      assert.near(1.055 * (120 / 255) ^ (1 / 2.4) - 0.055, grey:profile('icm', srgb):toTensor('float')[1][11][2], 2e-3)
      local written = asBytes(grey:profile('icm', linear):toString())
      assert.equal(0, distance(ramps():narrow(1, 1, 1), image.decompress(written, nil, 'byte')))
   end)

   it('are saved under any name, and loaded by their content', function()
      for _, name in ipairs{'a.PNG', 'b.Ppm', 'c.gif', 'd.webp', 'e.bmp', 'f.tga', 'g.tif',
         "é $(touch x) `y` 'z'.png"} do
         image.save(folder .. name, ramps())
         assert(os.rename(folder .. name, folder .. 'misnamed.jpg'))
         assert.equal(0, distance(ramps(), image.load(folder .. 'misnamed.jpg', 3, 'byte')))
      end
   end)

   it('stay as they were when a save fails', function()
      support.write(folder .. 'old.jpg', 'old')
      assert.matches('old.jpg>: a JPEG picture has 1 or 3',
         support.raised(image.save, folder .. 'old.jpg', torch.zeros(4, 2, 2)))
      assert.equal('old', support.read(folder .. 'old.jpg'))
      assert.matches('absent/a.png>: .*os error', support.raised(image.save, folder .. 'absent/a.png', ramps()))
      assert.matches('must end in', support.raised(image.save, folder .. 'a.heic', ramps()))
   end)

   it('that are cut short are refused', function()
      local noise = torch.ByteTensor(3, 40, 40):random(0, 255)
      local files = {'P6 40 40 255\n' .. noise:storage():string(), support.read(PICTURES .. 'progressive.jpg')}
      files[3], files[4] = image.compressJPG(noise):storage():string(), image.compressPNG(noise):storage():string()
      for name in ('transparent.gif lossless.webp lossy.webp plain.bmp packed.tga cmyk.tif'):gmatch '%S+' do
         local bytes = support.read(PICTURES .. name)
         assert.matches('truncated or corrupt', refusal(bytes:sub(1, #bytes * 0.8)))
      end
      for _, bytes in ipairs(files) do
         for tenths = 1, 9 do assert.matches('truncated or corrupt', refusal(bytes:sub(1, #bytes * tenths / 10))) end
      end
      assert.matches('truncated or corrupt', refusal(files[3]:sub(1, -400) .. '\255\217'))
   end)

   it('that are something else, or too large, are refused', function()
      assert.matches('it is empty', refusal '')
      assert.matches('not a JPEG, PNG, GIF', refusal '<!doctype html>')
      assert.matches('it is a HEIC picture', refusal '\0\0\0\24ftypheic\0\0\0\0mif1heic')
      assert.matches('it is an AVIF picture', refusal '\0\0\0\28ftypmif1\0\0\0\0mif1avifmiaf')
      assert.matches('2000000x3000 pixels are more than image.maxPixels', refusal 'P6 2000000 3000 255\n')
      local jpeg = image.compressJPG(ramps()):storage():string()
      assert.matches('cannot hold 8224x8224', refusal((jpeg:gsub('\8%z\12%z\20', '\8\32\32\32\32'))))
   end)

   it('with changed bytes give a picture or an error', function()
      local generator = torch.Generator()
      torch.manualSeed(generator, 1)
      finally(function() image.maxPixels = 2 ^ 27 end)
      image.maxPixels = 2 ^ 16
      local names = 'progressive.jpg cmyk.jpg palette.png animated.gif lossy.webp plain.bmp packed.tga palette.tif'
      for name in names:gmatch '%S+' do
         local whole = asBytes(support.read(PICTURES .. name))
         for _ = 1, 200 do
            local bytes = whole:clone()
            bytes[torch.random(generator, bytes:size(1))] = torch.random(generator, 0, 255)
            local done, result = pcall(image.decompress, bytes)
            assert.is_true(done and result:dim() == 3 or not result:find 'internal error', name)
         end
      end
   end)

   it('are read from floats that are brightnesses, and refused for other floats', function()
      local ffi = require 'ffi'
      local function bytesOf(kind, ...) return ffi.string(ffi.new(kind .. '[1]', ...), ffi.sizeof(kind)) end
      -- A TIFF file of one grey pixel: the header, the float, and a directory of tags that each hold a short.
      local function tiffOf(value)
         local tags = {{256, 1}, {257, 1}, {258, 32}, {259, 1}, {262, 1}, {273, 8}, {278, 1}, {279, 4}, {339, 3}}
         local bytes = 'II*\0' .. bytesOf('int32_t', 12) .. bytesOf('float', value) .. bytesOf('int16_t', #tags)
         for _, tag in ipairs(tags) do
            bytes = bytes .. bytesOf('int16_t', tag[1]) .. '\3\0\1\0\0\0' .. bytesOf('int32_t', tag[2])
         end
         return bytes .. '\0\0\0\0'
      end
      assert.is_near(0.25, image.decompress(asBytes(tiffOf(0.25)))[1][1][1], 1e-4)
      assert.matches('not from 0 to 1', refusal(tiffOf(5)))
   end)

   it('keep their depth, gamma, greyness and alpha through graphicsmagick', function()
      local picture = torch.FloatTensor{{{0.1234, 0.9}}, {{0.5, 1}}}
      local text = gm.Image(picture, 'IA', 'DHW'):gamma(0.5):depth(16):format 'PNG':toString()
      local read = gm.Image():fromString(text)
      assert.same({16, 0.5, 'GrayscaleMatte', 'PNG'}, {read:depth(), read:gamma(), read:type(), read:format()})
      assert.is_true(distance(picture, image.decompress(asBytes(text))) < 1e-5)
      read:clone():size(6, 4):save(folder .. 'a.jpg')
      assert.same({width = 6, height = 4, format = 'JPEG'}, gm.info(folder .. 'a.jpg'))
      assert.same({2, 1}, {read:size()})
   end)

   it('are written by display', function()
      local script = [[
         local display = require 'companions.display'
         assert(display.image(torch.Tensor{{1, 3}}, {win = '../7', title = 'a < b'}) == '../7')
         display.image(torch.rand(4, 3, 10, 10), {win = 8, labels = {'a'}})
         display.plot({{1, 5, 0 / 0}, {3, 7, 6}}, {win = 9, labels = {'step', 'G', 'D'}})
         require 'companions.image'.display{image = torch.rand(3, 2, 2), zoom = 2}]]
      local status, output = support.shell(('CLTORCH_DISPLAY=%s scripts/th -e %s'):format(folder,
         support.quote("require 'cltorch.torch'" .. script)))
      assert.equal(0, status, output)
      assert.same({{{0, 1}}}, image.load(folder .. '+2e+2e+2f7.png'):totable())
      assert.same({3, 24, 24}, image.getSize(folder .. '8.png'):totable())
      assert.same({3, 4, 4}, image.getSize(folder .. 'pane_1.png'):totable())
      assert.matches('"M80.0,390.0 610.0,35.0".*"M610.0,212.5".*>G<.*>D<', support.read(folder .. '9.svg'))
      assert.matches('a &#60; b.*8.png.*9.svg', support.read(folder .. 'index.html'))
   end)
end)
