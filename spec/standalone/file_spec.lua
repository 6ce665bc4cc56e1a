local torch = require 'cltorch.torch'
local support = require 'spec.standalone.support'

describe('files', function()
   local name
   before_each(function() name = os.tmpname() end)
   after_each(function() os.remove(name) end)

   for kind, open in pairs{
      DiskFile = function() return torch.DiskFile(name, 'rw') end,
      MemoryFile = function() return torch.MemoryFile() end,
   } do
      for _, format in ipairs{'ascii', 'binary'} do
         it(('read back every type from a %s in %s'):format(kind, format), function()
            for element in ('Byte Char Short Int Long Float Double'):gmatch '%a+' do
               local file, Storage = open(), torch[element .. 'Storage']
               local read, write = file['read' .. element], file['write' .. element]
               local values = Storage{10, element == 'Byte' and 200 or -100, 0.1}
               file[format](file)
               write(file, 32)
               assert.equal(3, write(file, values))
               write(file, values)
               file:writeBool(true)
               file:seek(1)
               assert.equal(32, read(file))
               assert.same(values:totable(), read(file, 3):totable())
               local target = Storage(3)
               assert.equal(3, read(file, target))
               assert.same(values:totable(), target:totable())
               assert.is_true(file:readBool())
               file:close()
            end
         end)
      end

      it('read and write strings in a ' .. kind, function()
         local file, long = open(), ('x'):rep(10000)
         assert.equal(10010, file:writeString('one\n' .. long .. '\nrest\n'))
         assert.equal(10011, file:position())
         file:seek(1)
         assert.same({'one', long, 'rest\n'}, {file:readString '*l', file:readString '*l', file:readString '*a'})
         file:close()
         assert.matches('closed', support.raised(file.readInt, file))
      end)

      it('raise at the end of a ' .. kind .. ', or only note it when quiet', function()
         local file = open():binary()
         file:writeInt(torch.IntStorage{1, 2})
         file:seek(1)
         assert.matches('read error', support.raised(file.readInt, file, 3))
         file:quiet():clearError():seek(1)
         assert.is_false(file:hasError())
         assert.same({1, 2}, file:readInt(5):totable())
         assert.is_true(file:hasError())
         file:close()
      end)
   end

   it('space ascii numbers unless told not to', function()
      local file = torch.DiskFile(name, 'w')
      file:writeInt(3.14)
      file:writeFloat(torch.FloatStorage{0.5, -2})
      file:noAutoSpacing():writeInt(torch.IntStorage{1, 2})
      assert.matches(torch._standalone and "mode 'w'" or 'write%-only', support.raised(file.readInt, file))
      file:close()
      assert.equal('3\n0.5 -2\n12', support.read(name))
   end)

   it('follow the byte order and the size of a long that are asked for', function()
      local file = torch.DiskFile(name, 'rw'):binary():bigEndianEncoding()
      file:writeInt(258)
      file:littleEndianEncoding():longSize(4):writeLong(torch.LongStorage{1, 2})
      file:synchronize()
      assert.equal('\0\0\1\2\1\0\0\0\2\0\0\0', support.read(name))
      assert.equal(258, file:seek(1):bigEndianEncoding():readInt())
      assert.same({1, 2}, file:littleEndianEncoding():readLong(2):totable())
      file:close()
   end)

   it("share a MemoryFile's storage", function()
      local file = torch.MemoryFile 'w'
      file:writeString 'abc'
      assert.equal('abc\0', file:storage():string())
      assert.equal('abc', torch.MemoryFile(file:storage(), 'r'):readString '*a')
      support.raised(torch.MemoryFile, torch.CharStorage():string 'abc', 'r')
   end)

   it('name a file that cannot be opened', function()
      local missing = name .. '.missing'
      assert.matches('cannot open <' .. missing .. '>', support.raised(torch.DiskFile, missing), 1, true)
      assert.is_nil(torch.DiskFile(missing, 'r', true))
   end)

   it('read from a pipe', function()
      local pipe = torch.PipeFile 'echo 4 5'
      assert.same({4, 5}, pipe:readInt(2):totable())
      pipe:close()
   end)
end)

describe('File', function()
   it('writes any true value as true, and takes numbers in strings', function()
      local file = torch.MemoryFile()
      for _, value in ipairs{1, 0, 'text', false} do file:writeBool(value) end
      file:writeInt '7'
      file:seek '1'
      assert.same({true, true, true, false, 7},
         {file:readBool(), file:readBool(), file:readBool(), file:readBool(), file:readInt()})
   end)

   it('keeps shared objects shared when a hook replaces them', function()
      local file, tensor, list = torch.MemoryFile(), torch.DoubleTensor{1, 2}, {tagged = true}
      file:writeObject({tensor, tensor, tensor:clone(), list, list}, nil, function(value)
         if type(value) == 'table' and value.tagged then return {} end
         return torch.isTensor(value) and value:float() or value
      end)
      local read = file:seek(1):readObject()
      assert.equal('torch.FloatTensor', torch.type(read[1]))
      assert.same({true, false, true}, {read[1] == read[2], read[1] == read[3], read[4] == read[5]})
   end)
end)
