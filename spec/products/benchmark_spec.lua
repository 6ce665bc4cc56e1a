local support = require 'spec.standalone.support'

describe('cltorch.setBenchmark', function()
   it('is off at first, and refuses a time that is none', function()
      assert.is_false(cltorch.getBenchmark())
      assert.matches('must be above 0', support.raised(cltorch.setBenchmark, true, 0))
      assert.matches('setBenchmark', support.raised(cltorch.setBenchmark, 'yes'))
      assert.is_false(cltorch.getBenchmark())
   end)

   if not torch._standalone then return pending('keeps its winners (starts processes of the standalone host)') end

   local folder
   setup(function() folder = support.newFolder() end)
   teardown(function() support.shell('rm -r ' .. folder) end)

   -- Runs a convolution in a process of its own. Gives the bits of its result, and how many launches it took.
   local function convolve(switch)
      local code = [[
         require 'cltorch.cuda'
         require 'cudnn'
         torch.manualSeed(1)
         local layer, input = cudnn.SpatialConvolution(8, 8, 3, 3, 1, 1, 1, 1), torch.rand(64, 8, 16, 16)
         local expected = layer:forward(input):clone()
         layer, input = layer:cuda(), input:cuda()
      ]] .. switch .. [[

         local before = cltorch.stats().launches
         local output = layer:forward(input):double()
         assert(output:dist(expected) < 4e-6 * expected:norm())
         io.write(('%a %d'):format(output:dist(expected), cltorch.stats().launches - before))
      ]]
      local status, output = support.shell(('CLTORCH_CACHE_DIR=%s '):format(folder) .. support.luajit('-e', code))
      assert(status == 0, output)
      local bits, launches = output:match '^(%S+) (%d+)$'
      return bits, tonumber(launches)
   end

   it('times a new shape once, and later processes repeat its choice while the switch is on', function()
      local usual, usualLaunches = convolve ''
      local timed, searchLaunches = convolve 'cudnn.benchmark = true assert(cltorch.getBenchmark() and cudnn.benchmark)'
      local repeated, laterLaunches = convolve 'cltorch.setBenchmark(true)'
      assert.is_true(searchLaunches > laterLaunches)
      assert.equal(timed, repeated)

      -- The file decides, however an editor has saved it. A line that names no method is passed over.
      local path = select(2, support.shell(('ls %s/*.methods'):format(folder))):match '[^\n]+'
      local key = select(2, support.shell('cat ' .. path)):match '^(%x+) %S+\n$'
      support.write(path, ('\0\255\r\n%s direct:0x0\r\n%s direct:1x1-2x1-64/0\r\n'):format(key, key))
      local direct, directLaunches = convolve 'cltorch.setBenchmark(true)'
      assert.equal(1, directLaunches)
      assert.are_not.equal(usual, direct)
      assert.same({usual, usualLaunches}, {convolve 'cudnn.benchmark = true cudnn.benchmark = false'})
   end)

   it('times the shapes of a network that was being replayed when it was turned on', function()
      local code = [[
         require 'clnn'
         local net = nn.Sequential():add(nn.SpatialConvolution(8, 8, 3, 3)):add(nn.ReLU()):add(nn.Tanh()):cl()
         local input = torch.ClTensor(64, 8, 18, 18):uniform()
         local function replays()
            local before = cltorch.stats().replays
            for _ = 1, 12 do net:forward(input) end
            return cltorch.stats().replays - before
         end
         assert(replays() > 0)
         local expected = net.output:clone()
         cltorch.setBenchmark(true, 0.01)
         assert(replays() > 0 and net.output:dist(expected) < 1e-5 * expected:norm())
      ]]
      local own = folder .. '/replayed'
      local status, output = support.shell(('CLTORCH_CACHE_DIR=%s '):format(own) .. support.luajit('-e', code))
      assert(status == 0, output)
      assert.matches('^%x+ %S+\n$', (select(2, support.shell(('cat %s/*.methods'):format(own)))))
   end)
end)
