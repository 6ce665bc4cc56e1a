local image = require 'companions.image'
local support = require 'spec.support'

describe('examples/enlarge.lua', function()
   local folder
   lazy_setup(function() folder = support.newFolder() .. '/' end)
   lazy_teardown(function() paths.rmall(folder, 'yes') end)

   local function enlarge(...)
      return support.shell(support.quote{'scripts/th', 'examples/enlarge.lua', ...})
   end

   it('comes closer to the original than repeating pixels does', function()
      local original = image.crop(image.lena(), 300, 60, 356, 204)
      image.save(folder .. 'small.png', image.scale(original, 28, 72))
      local status, output = enlarge('-steps', '200', '-layers', '2', '-channels', '12', '-patch', '12',
         '-learning_rate', '0.01', folder .. 'small.png', folder .. 'large.png')
      assert.equal(0, status, output)
      local repeated = image.scale(image.load(folder .. 'small.png'), 56, 144, 'simple')
      assert.is_true(image.load(folder .. 'large.png'):dist(original) < 0.9 * repeated:dist(original))
   end)

   it('names a file that it cannot read', function()
      local status, output = enlarge(folder .. 'absent.png', folder .. 'large.png')
      assert.equal(1, status)
      assert.matches('^enlarge: .*absent.png', output)
   end)
end)
