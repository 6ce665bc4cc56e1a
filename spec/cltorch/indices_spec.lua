require 'cltorch'

describe('a host tensor', function()
   local function values() return torch.DoubleTensor{{1, 2, 3}, {4, 5, 6}} end
   local rows, places = torch.LongTensor{2, 1}, torch.LongTensor{{3}, {1}}
   local mask = torch.ByteTensor{{0, 1, 0}, {1, 0, 1}}

   for name, case in pairs{
      index = {rows, function(x, i) return x:index(1, i) end},
      ['index with a result'] = {rows, function(x, i) local r = x.new() r:index(x, 1, i) return r end},
      indexAdd = {rows, function(x, i) return x:indexAdd(1, i, values()) end},
      indexCopy = {rows, function(x, i) return x:indexCopy(1, i, values()) end},
      indexFill = {rows, function(x, i) x:indexFill(2, i, 9) return x end},
      gather = {places, function(x, i) return x:gather(2, i) end},
      ['torch.gather'] = {places, function(x, i) return torch.gather(x, 2, i) end},
      scatter = {places, function(x, i) return x:scatter(2, i, 9) end},
      maskedSelect = {mask, function(x, m) return x:maskedSelect(m) end},
      maskedFill = {mask, function(x, m) x:maskedFill(m, 9) return x end},
      maskedCopy = {mask, function(x, m) return x:maskedCopy(m, values()) end},
      ['x[mask]'] = {mask, function(x, m) return x[m] end},
      ['x[mask] = value'] = {mask, function(x, m) x[m] = 9 return x end},
   } do
      it('takes a ClTensor in place of host indices in ' .. name, function()
         local given, call = unpack(case)
         local result = call(values(), given:cl())
         assert.equal('torch.DoubleTensor', torch.type(result))
         assert.same(call(values(), given):totable(), result:totable())
      end)
   end

   it('is picked from wherever a mask on the device is not zero', function()
      assert.same({1, 3, 5}, values()[torch.ClTensor{{0.5, 0, 256}, {0, -1, 0}}]:totable())
   end)

   it('takes a ClTensor as the value of a slice', function()
      local x = values()
      x[1] = torch.ClTensor{7, 8, 9}
      x[{{}, 2}] = torch.ClTensor{0, -1}
      assert.same({{7, 0, 9}, {4, -1, 6}}, x:totable())
   end)

   it('still refuses an index that is out of range', function()
      assert.has_error(function() values():index(1, torch.ClTensor{3}) end)
   end)
end)
