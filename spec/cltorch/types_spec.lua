require 'cltorch'
local support = require 'spec.support'
local passes = require('spec.runtime.support').passes
local compare, D = require 'cltorch.test.compare', torch.DoubleTensor

describe('element types', function()
   it('stores halves at any offset, from a kernel built for the group', function()
      passes('CLTORCH_PROFILE=cpu CLTORCH_SPECIALISE=always', function()
         local source, copy = torch.range(1, 67):clHalf(), torch.ClHalfTensor(67)
         for offset = 1, 8 do
            local shifted = torch.ClHalfTensor(80):narrow(1, offset, 67):copy(source)
            assert(copy:copy(shifted):sum() == 67 * 34 and shifted:sum() == 67 * 34)
         end
      end)
   end)

   -- Each value is judged by itself, as the extremes would hide the others.
   local function agrees(method, operands, call, tolerance)
      local x = D(operands):repeatTensor(2)
      x = x[method](x)
      local held = x:double()
      local got = x[call.name](x, call.number):double()
      for i = 1, held:size(1) do
         local wanted = call.exact(held[i], call.number)
         assert.is_near(wanted, got[i], tolerance * math.abs(wanted), ('%s of %g'):format(call.name, held[i]))
      end
   end

   local withExactSine = support.itIf(math.abs(math.sin(1e22) + 0.85220085) < 1e-6, "an exact sine in Lua's C library")
   withExactSine('keeps an extreme element from spoiling its neighbours', function()
      for _, name in ipairs{'sin', 'cos', 'tan'} do
         agrees('cl', {2e-5, 1e20, 3e-7, 0.004, 1e9, 1e-3, 0.5, 200}, {name = name, exact = math[name]}, 1e-5)
      end
   end)

   support.itIf(cltorch.hasDoubles(), 'doubles')('keeps an extreme double from spoiling its neighbours', function()
      local wide = {0.0104921, 0, 2e-19, 0.00132493, 1e15, 0.5, 1e-160, 3}
      agrees('clDouble', wide, {name = 'pow', number = 13.8, exact = math.pow}, 1e-12)
      agrees('clDouble', wide, {name = 'fmod', number = 3e-200, exact = math.fmod}, 0)
      wide[5] = 2
      assert.is_near(D(wide):norm(13.8), D(wide):clDouble():norm(13.8), 1e-12)
   end)

   it('applies Lua functions to tensors of each kind', function()
      for _, class in ipairs{torch.ClTensor, torch.ClHalfTensor, torch.ClLongTensor} do
         compare(class{1, 2}:apply(function(x) return 3 * x end), D{3, 6}, 0)
         compare(class{1, 2}:map(torch.ClByteTensor{5, 7}, function(x, y) return x + y end), D{6, 9}, 0)
      end
   end)

   it('says that two tensors differ in type', function()
      local x = torch.ClHalfTensor{1}
      assert.matches('different element types', support.raised(x.add, x, torch.ClTensor{1}))
   end)

   support.itStandalone('says so of host tensors too', function()
      local x = torch.FloatTensor{1}
      assert.matches('different element types', support.raised(x.add, x, D{1}))
   end)

   it('refuses doubles on a device without them, and runs the other types', function()
      passes('CLTORCH_DOUBLES=0', function()
         assert(not cltorch.hasDoubles())
         local ran, problem = pcall(function() return torch.ClDoubleTensor{1}:add(1)[1] end)
         assert(not ran and problem:find 'double precision', problem)
         assert(torch.DoubleTensor{2^40}:clLong():add(1):double()[1] == 2^40 + 1)
         assert(torch.ClLongTensor{7, 8}:mean() == 7.5 and torch.ClHalfTensor{1, 2}:sum() == 3)
         assert(math.abs(nn.SoftMax():forward(torch.DoubleTensor{1, 1})[1] - 0.5) < 1e-6)
      end)
   end)
end)
