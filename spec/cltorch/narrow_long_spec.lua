require 'cltorch'

-- Torch7's Long has 4 bytes on Windows. This makes such an object: one of the Int class, under the Long one's name.
local function narrow(object)
   local proxy = newproxy(true)
   local class = getmetatable(proxy)
   function class.__index(_, method) return function(_, ...) return object[method](object, ...) end end
   setmetatable(class, {__index = class.__index})
   debug.getregistry()[class] = torch.typename(object):gsub('Int', 'Long')
   return proxy
end

describe('a Long of 4 bytes', function()
   it('gives sizes', function()
      assert.same({2, 3}, torch.ClTensor(narrow(torch.IntStorage{2, 3})):size():totable())
   end)

   it('gives indices', function()
      local indices = torch.IntTensor{3, 1, 2, 2}:narrow(1, 1, 2)
      assert.same({30, 10}, torch.ClTensor{10, 20, 30}:index(1, narrow(indices)):totable())
   end)

   it('takes indices, and nothing is written past them', function()
      local memory = torch.IntTensor(6):fill(-1)
      torch.sort(torch.ClTensor(), narrow(memory:narrow(1, 1, 3)), torch.ClTensor{3, 0, 2})
      assert.same({2, 3, 1, -1, -1, -1}, memory:totable())
   end)
end)
