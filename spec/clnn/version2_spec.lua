-- Files that commit ac32393 wrote: spec/fixtures/version2/write.lua says what they hold.
local passes = require('spec.runtime.support').passes

-- It has a process of its own, as cudnn's classes bring up CUDA's names.
local function check()
   local near = require('spec.clnn.support').near
   require 'cudnn'
   require 'tds'
   local saved = torch.load(os.getenv 'FIXTURE')

   for name, case in pairs(saved.networks) do
      local tolerance = name == 'halves' and 2e-2 or 1e-3
      case.net:zeroGradParameters()
      local output = case.net:forward(case.input):clone()
      case.net:backward(case.input, torch.sin(case.output:typeAs(output) * 9))
      local isSame, problem = pcall(function()
         near(case.output, output, tolerance)
         near(case.gradient, select(2, case.net:parameters())[1], tolerance)
      end)
      assert(isSame, name .. ': ' .. tostring(problem))
   end

   local loss = saved.criterion:forward(saved.networks.volumes.input, torch.ClTensor(2, 3, 4, 4):fill(2))
   near({saved.loss}, torch.Tensor{loss})
   saved.indexLinear:updateParameters(1)
   near({-1, -3, 0, 0, -2, -6, 0, 0}, saved.indexLinear.weight)

   for _, element in ipairs{'Byte', 'Char', 'Short', 'Int', 'Long', 'Half', '', 'Double'} do
      local tensors = saved.tensors[element]
      assert(getmetatable(tensors.matrix) == torch.getmetatable('torch.Cl' .. element .. 'Tensor'))
      tensors.storage[2] = 9
      near({9, 5}, tensors.column)
      near({1, 9, 3, 4, 5, 6}, tensors.matrix)
   end
   assert(saved.beyondDoubles:add(-2 ^ 53)[1] == 1)

   local vector, hash = saved.vector, saved.hash
   assert(torch.type(vector) == 'tds.Vec' and vector[1] == 1.5 and vector[2] == 'two' and vector[3][1] == 3)
   assert(torch.type(hash) == 'tds.Hash' and hash.word == 7 and hash[8] == 'eight' and hash.inner[1] == true)
end

require 'clnn'

for _, writer in ipairs{'standalone', 'torch7'} do
   describe(('a file that ac32393 wrote in %s'):format(writer), function()
      local it = require('spec.support').itIf(cltorch.hasDoubles(), 'doubles')
      it('has networks that give the same results, tensors of each type, and tds', function()
         passes(('FIXTURE=spec/fixtures/version2/%s.t7'):format(writer), check)
      end)
   end)
end
