local image = require 'companions.image'
local model = require 'cltorch.model'
local support = require 'spec.companions.model.support'

describe('examples/resnet.lua', function()
   local folder
   lazy_setup(function()
      folder = support.newFolder() .. '/'
      local picture = image.crop(image.lena(), 100, 100, 400, 335):mul(255):round():byte()
      image.save(folder .. 'picture.png', picture)
      model.saveNpy(folder .. 'middle.npy', picture[{{}, {6, 229}, {39, 262}}])
   end)
   lazy_teardown(function() paths.rmall(folder, 'yes') end)

   local function classify(...)
      return support.shell(support.quote{'scripts/th', 'examples/resnet.lua', ...} .. ' ' .. folder .. 'picture.png')
   end

   support.withPython("gives NumPy's scores with timm's weights", function()
      local status, output = classify('-top', '1000')
      if output:find 'the download failed' then return pending 'the weights could not be downloaded' end
      assert.equal(0, status, output)
      local expected, count, largest = {}, 0, 0
      local weights = support.cache .. '/resnet18.a1_in1k/model.safetensors'
      for score in support.python('resnet.py', weights, folder .. 'middle.npy'):gmatch '%S+' do
         expected[#expected + 1] = tonumber(score)
      end
      for class, score in output:gmatch '(%d+) +(%S+) +%S+%%' do
         count, largest = count + 1, math.max(largest, math.abs(expected[class + 1] - score))
      end
      assert.equal(1000, count)
      assert.is_true(largest < 1e-3, largest)
   end)

   it('lists what the weights in a folder lack', function()
      model.saveSafetensors(folder .. 'model.safetensors', {['fc.bias'] = torch.FloatTensor(10)})
      local status, output = classify('-weights', folder)
      assert.equal(1, status)
      assert.matches('layer4.0.downsample.1.running_var (512) is missing', output, 1, true)
      assert.matches('fc.bias is 10, and the network needs 1000', output, 1, true)
   end)
end)
