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

   it('are saved under any name, and loaded by their content', function()
      for _, name in ipairs{'a.PNG', 'b.Ppm', "é $(touch x) `y` 'z'.png"} do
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
      assert.matches('absent/a.png>: No such', support.raised(image.save, folder .. 'absent/a.png', ramps()))
      assert.matches('must end in', support.raised(image.save, folder .. 'a.gif', ramps()))
   end)

   it('that are cut short are refused', function()
      local noise = torch.ByteTensor(3, 40, 40):random(0, 255)
      local files = {'P6 40 40 255\n' .. noise:storage():string(), support.read(PICTURES .. 'progressive.jpg')}
      files[3], files[4] = image.compressJPG(noise):storage():string(), image.compressPNG(noise):storage():string()
      for _, bytes in ipairs(files) do
         for tenths = 1, 9 do assert.matches('truncated or corrupt', refusal(bytes:sub(1, #bytes * tenths / 10))) end
      end
      assert.matches('truncated or corrupt', refusal(files[3]:sub(1, -400) .. '\255\217'))
   end)

   it('that are something else, or too large, are refused', function()
      assert.matches('it is empty', refusal '')
      assert.matches('not a JPEG, PNG or PPM', refusal '<!doctype html>')
      assert.matches('it is a GIF picture', refusal 'GIF89a..........')
      assert.matches('2000000x3000 pixels are more than image.maxPixels', refusal 'P6 2000000 3000 255\n')
      local jpeg = image.compressJPG(ramps()):storage():string()
      assert.matches('cannot hold 8224x8224', refusal((jpeg:gsub('\8%z\12%z\20', '\8\32\32\32\32'))))
   end)

   it('with changed bytes give a picture or an error', function()
      local generator = torch.Generator()
      torch.manualSeed(generator, 1)
      for _, name in ipairs{'progressive.jpg', 'cmyk.jpg', 'palette.png'} do
         local whole = asBytes(support.read(PICTURES .. name))
         for _ = 1, 200 do
            local bytes = whole:clone()
            bytes[torch.random(generator, bytes:size(1))] = torch.random(generator, 0, 255)
            local done, result = pcall(image.decompress, bytes)
            assert.is_true(done and result:dim() == 3 or not result:find 'internal error', name)
         end
      end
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
         support.quote("require 'cltorch.host'" .. script)))
      assert.equal(0, status, output)
      assert.same({{{0, 1}}}, image.load(folder .. '+2e+2e+2f7.png'):totable())
      assert.same({3, 24, 24}, image.getSize(folder .. '8.png'):totable())
      assert.same({3, 4, 4}, image.getSize(folder .. 'pane_1.png'):totable())
      assert.matches('points="70.0,355.0 520.0,15.0".*>G<.*points="520.0,185.0".*>D<', support.read(folder .. '9.svg'))
      assert.matches('a &#60; b.*8.png.*9.svg', support.read(folder .. 'index.html'))
   end)
end)
