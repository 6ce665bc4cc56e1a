-- What the three kinds of vector share.

require 'cltorch.torch'

local class = {}

class.ELEMENTS = {'Byte', 'Char', 'Short', 'Int', 'Long', 'Float', 'Double'}

--- Makes room for `count` elements, at a constant cost for each on average.
function class.reserve(storage, count)
   if count > storage:size() then storage:resize(math.max(count, 2 * storage:size())) end
end

function class.checkAppended(vector, index)
   if index ~= vector.length[1] + 1 then
      error(('%s: only the next element, %d, can be set, not %s'):format(vector, vector:len() + 1, index), 3)
   end
end

--- Registers a class with Torch, and gives its constructor. The class has `methods`, among them `resize`, and:
-- `fields(...)` for those of a new vector, `get(vector, index)`, `set(vector, index, value)`, `write` and `read`.
-- Every field is a storage, even the length, so that a tds container can share the vector.
function class.define(name, kind, methods)
   local metatable = {__version = 0, __typename = name, __newindex = kind.set, __read = kind.read}
   metatable.__isMadeOfStorages = true

   local function new(...)
      local vector = kind.fields(...)
      vector.length = torch.LongStorage{0}
      return setmetatable(vector, metatable)
   end

   function methods:len() return self.length[1] end
   function methods:compress() self:resize(self.length[1]) end

   function metatable:__index(index)
      if type(index) == 'string' then return methods[index] or metatable[index] end
      if not (type(index) == 'number' and index >= 1 and index <= self.length[1]) then
         error(('%s: index %s is out of bounds, as there are %d elements'):format(name, index, self.length[1]), 2)
      end
      return kind.get(self, index)
   end

   local function nextElement(vector, index)
      if index < vector.length[1] then return index + 1, kind.get(vector, index + 1) end
   end

   function metatable:__pairs() return nextElement, self, 0 end
   function metatable.__tostring() return name end
   function metatable.__factory() return new() end
   metatable.__len, metatable.__ipairs = methods.len, metatable.__pairs

   function metatable:__write(file)
      self:compress()
      kind.write(self, file)
   end

   torch.metatype(name, metatable)
   return new
end

return class
