local torch = require 'cltorch.torch'
local raised = require('spec.support').raised

describe('classes', function()
   local zoo = {}
   local Animal = torch.class('zoo.Animal', zoo)
   function Animal:__init(name) self.name = name end
   function Animal:speak() return self.name .. ' makes a noise' end
   function Animal:__tostring__() return 'the animal ' .. self.name end
   function Animal.__add__(a, b) return {a, b} end
   function Animal:__call__(...) return self.name, ... end
   local Dog, parent = torch.class('zoo.AnimalDog', 'zoo.Animal', zoo)
   function Dog:speak() return parent.speak(self) .. ': woof' end

   it('inherit constructors, methods and operators', function()
      local rex = zoo.AnimalDog 'Rex'
      assert.equal('Rex makes a noise: woof', rex:speak())
      assert.equal('the animal Rex', tostring(rex))
      assert.equal(2, (2 + rex)[1])
      assert.same({'Rex', 1, 2}, {rex(1, 2)})
      assert.matches('multiplication', raised(function() return rex * 2 end))
   end)

   it('are written through their constructor tables', function()
      function zoo.Animal:legs() return 4 end
      assert.equal(4, zoo.AnimalDog.new('Rex'):legs())
      assert.equal(Animal, torch.getmetatable 'zoo.Animal')
      assert.equal(zoo.Animal, torch.getconstructortable 'zoo.Animal')
   end)

   it('know their names and ancestors', function()
      local rex = zoo.AnimalDog 'Rex'
      assert.same({'zoo.AnimalDog', 'table', 'number'}, {torch.type(rex), torch.type{}, torch.type(1)})
      assert.is_nil(torch.typename(zoo.Animal))
      assert.is_true(torch.isTypeOf(rex, 'zoo.Animal') and torch.isTypeOf(rex, zoo.Animal))
      assert.is_true(torch.isTypeOf(rex, 'zoo%..*Dog'))
      assert.is_false(torch.isTypeOf(rex, 'zoo.Anim') or torch.isTypeOf(zoo.Animal 'Tom', zoo.AnimalDog))
      assert.equal(1, torch.version(rex))
      assert.equal('zoo.AnimalDog', torch.typename(torch.factory 'zoo.AnimalDog'()))
   end)

   it('may take over indexing', function()
      local Squares = torch.class('zoo.Squares', zoo)
      function Squares:__index__(key)
         if type(key) == 'number' then return key * key, true end
         return false
      end
      function Squares:__newindex__(key) return key == 'ignored' end
      local squares = zoo.Squares()
      squares.ignored, squares.kept = 1, 2
      assert.same({9, 2}, {squares[3], squares.kept})
      assert.is_nil(squares.ignored)
   end)

   it('cannot be defined twice, under no parent or in no package', function()
      assert.matches('already', raised(torch.class, 'zoo.Animal', zoo))
      assert.matches('zoo.Missing', raised(torch.class, 'zoo.Cat', 'zoo.Missing', zoo))
      assert.matches('nowhere', raised(torch.class, 'nowhere.Cat'))
   end)

   it('identify a storage by one pointer through all its handles', function()
      local tensor = torch.Tensor(4)
      assert.equal(torch.pointer(tensor:storage()), torch.pointer(tensor:narrow(1, 2, 2):storage()))
      assert.equal(8, torch.pointer(tensor:narrow(1, 2, 2):data()) - torch.pointer(tensor:data()))
      assert.is_true(torch.isequal(tensor:storage(), tensor:storage()))
      assert.is_false(torch.isequal(tensor, tensor:clone()))
      assert.is_true(torch.isTensor(tensor) and torch.isStorage(tensor:storage()) and not torch.isTensor{})
   end)
end)

describe('torch functions', function()
   it('take their class from the arguments, a type name or the default type', function()
      local floats = torch.FloatTensor{1, 2}
      assert.same({2, 3}, torch.add(floats, 1):totable())
      assert.equal('torch.FloatTensor', torch.type(torch.add(floats, 1)))
      assert.equal('torch.IntTensor', torch.type(torch.zeros(2, 'torch.IntTensor')))
      assert.equal('torch.FloatTensor', torch.type(torch.cat({floats, floats}, 1)))
      assert.same({{1}, {2}}, torch.totable(torch.view(floats, 2, 1)))
      assert.equal(2, #torch.split({}, floats, 1))
      assert.is_nil(torch.noSuchFunction)

      local before = torch.getdefaulttensortype()
      finally(function() torch.setdefaulttensortype(before) end)
      torch.setdefaulttensortype 'torch.FloatTensor'
      assert.same({'torch.FloatTensor', 'torch.FloatTensor', 'torch.FloatStorage'},
         {torch.type(torch.ones(1)), torch.type(torch.rand(1)), torch.type(torch.Storage())})
      raised(torch.setdefaulttensortype, 'torch.Nothing')
   end)
end)
