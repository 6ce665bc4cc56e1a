require 'cltorch.torch'
local support = require 'spec.standalone.support'
local it = support.itStandalone

local folder
before_each(function() folder = support.newFolder() end)
after_each(function() paths.rmall(folder, 'yes') end)

local function file(name, text) return support.writeUnder(folder, name, text) end

local function output(...)
   local status, text = support.shell(support.th(...))
   assert(status == 0, text)
   return text
end

describe('require', function()
   it('takes a name that starts with a dot as relative to the calling file', function()
      file('a/util.lua', 'return "a"')
      file('b/util.lua', 'return "b"')
      file('b/init.lua', 'local own = require "./util"; return own .. require "../a/util"')
      assert.equal('a\tba\ttrue\ta\n',
         output(file('a/main.lua', 'print(require "./util", require "../b", pcall(require, "./util.lua"))')))
   end)

   it('says in two lines how to get a missing module', function()
      assert.matches("^module 'nonesuch.part' not found\n[^\n]*repository to cltorch%-rock.$",
         support.raised(require, 'nonesuch.part'))
      assert.matches("^module './nonesuch' not found\n[^\n]*spec.standalone.$",
         support.raised(function() return (require './nonesuch') end))
   end)

   it('lets a program ask the searchers about a missing module', function()
      for _, search in ipairs(package.loaders) do assert.not_equal('function', type((search 'nonesuch'))) end
      assert.same({true, false}, {require('xlua').installed 'optim', xlua.installed 'nonesuch'})
   end)

   it('calls every action that waits for a module', function()
      local seen = {}
      for i = 1, 2 do require 'cltorch.whenLoaded'('awaited', function(module) seen[i] = module.name end) end
      function package.preload.awaited() return {name = 'here'} end
      require 'awaited'
      assert.same({'here', 'here'}, seen)
   end)

   it('brings up the CUDA alias for cutorch and cunn, and no sooner', function()
      assert.equal('nil\ttrue\t3\n', output('-e',
         'print(package.loaded.cltorch, require "cutorch" == cutorch, torch.Tensor{1, 2}:cuda():sum())'))
      assert.equal('1\n', output('-e', 'require "cunn" print(nn.Abs():cuda():forward(torch.CudaTensor{-1})[1])'))
   end)
end)

describe('torch.load', function()
   for _, name in ipairs{'convnet', 'convnet-cuda-names'} do
      it('loads the packages that a file needs: ' .. name, function()
         assert.equal('true\n', output('-e', ([[
            local saved = torch.load 'spec/fixtures/checkpoints/%s.t7'
            print((saved.net:forward(saved.input:cl()):float() - saved.output:float()):abs():max() < 1e-4)
         ]]):format(name)))
      end)
   end

   it('loads nngraph for a graph, and leaves the device alone', function()
      require 'nngraph'
      local input = nn.Identity()()
      torch.save(folder .. '/graph.t7', nn.gModule({input}, {nn.MulConstant(2)(input)}))
      assert.equal('6\tnil\n', output('-e',
         ('print(torch.load %q:forward(torch.Tensor{3})[1], package.loaded.cltorch)'):format(folder .. '/graph.t7')))
   end)
end)
