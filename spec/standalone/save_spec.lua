local torch = require 'cltorch.torch'
local lfs = require 'lfs'
local support = require 'spec.standalone.support'
local itStandalone = support.itStandalone

describe('serialization', function()
   for _, case in ipairs(require('spec.standalone.recorded').serialized) do
      it("writes Torch7's bytes for " .. case[1], function()
         local text = case[2]:gsub('|', '\n')
         assert.equal(text, torch.serialize(support.evaluate(case[1]), 'ascii'))
         assert.equal(text, torch.serialize(torch.deserialize(text, 'ascii'), 'ascii'))
      end)
   end

   it("writes Torch7's binary layout", function()
      assert.equal('\4\0\0\0\1\0\0\0\3\0\0\0V 1\16\0\0\0torch.IntStorage\1\0\0\0\0\0\0\0\7\0\0\0',
         torch.serialize(torch.IntStorage{7}))
   end)

   local saved = {}
   torch.class('saved.Plain', saved)
   local Custom = torch.class('saved.Custom', saved)
   Custom.__version = 3
   function Custom:write(file) file:writeInt(self.number) end
   function Custom:read(file, version) self.number, self.version = file:readInt(), version end

   for _, format in ipairs{'binary', 'ascii'} do
      local function copy(value) return torch.deserialize(torch.serialize(value, format), format) end

      it('keeps values, cycles and shared storage in ' .. format, function()
         local matrix = torch.FloatTensor{{1, 2}, {3, 4}}
         local original = {matrix = matrix, row = matrix[2], again = matrix, [false] = -math.huge, text = '\n\0é\r\n'}
         original.self, original.long = original, ('ab'):rep(5000)
         local result = copy(original)
         assert.is_true(rawequal(result, result.self) and rawequal(result.matrix, result.again))
         assert.same({-math.huge, original.text, original.long}, {result[false], result.text, result.long})
         result.row:fill(9)
         assert.same({{1, 2}, {9, 9}}, result.matrix:totable())
         assert.is_true(copy(0 / 0) ~= copy(0 / 0))
      end)

      it('keeps instances in ' .. format, function()
         local plain, custom = saved.Plain(), saved.Custom()
         plain.other, plain.me, custom.number, custom.dropped = custom, plain, 5, true
         local result = copy(plain)
         assert.same({'saved.Plain', 'saved.Custom'}, {torch.type(result), torch.type(result.other)})
         assert.is_true(rawequal(result, result.me))
         assert.same({5, 3}, {result.other.number, result.other.version, result.other.dropped})
      end)

      it('keeps functions, recursive or with shared upvalues, in ' .. format, function()
         local count = 10
         local function factorial(n) return n < 2 and 1 or n * factorial(n - 1) end
         local result = copy{
            factorial = factorial,
            step = function() count = count + 1 end,
            count = function() return count end,
            constants = function() return {1, 2.5, 'a', key = true}, -7.25, 3LL, function() return 1 end end,
         }
         result.step()
         assert.same({120, 11, 10}, {result.factorial(5), result.count(), count})
         assert.same({1, 2.5, 'a', key = true}, (result.constants()))
      end)
   end

   it('writes an object each time when references are off', function()
      local file, shared = torch.MemoryFile(), {}
      file:referenced(false)
      file:writeObject{shared, shared}
      file:seek(1)
      local result = file:readObject()
      assert.is_false(rawequal(result[1], result[2]))
   end)

   it('writes what a hook puts in place of a value', function()
      local file = torch.MemoryFile()
      file:writeObject({'keep', {'swap'}}, nil, function(value) return value == 'swap' and 'swapped' or value end)
      assert.same({'keep', {'swapped'}}, file:seek(1):readObject())
   end)

   it('says where an unwritable value is', function()
      assert.matches(' at <?>.a.1',
         support.raised(torch.serialize, {a = {coroutine.create(print)}}), 1, true)
      local held = {coroutine.create(print)}
      assert.matches('at <?>.f.held.1', support.raised(torch.serialize, {f = function() return held end}), 1, true)
   end)
end)

describe('torch.save and torch.load', function()
   local folder, name
   before_each(function()
      folder = support.newFolder()
      name = folder .. '/modèle.t7'
   end)
   after_each(function() paths.rmall(folder, 'yes') end)

   local function assertUntouched()
      assert.equal('good', torch.load(name))
      assert.equal(3, #paths.dir(folder), 'a draft was left behind')
   end

   it('write and read a file', function()
      for _, format in ipairs{'binary', 'ascii'} do
         torch.save(name, {torch.Tensor{0.1, 2}}, format)
         assert.same({0.1, 2}, torch.load(name, format)[1]:totable())
      end
   end)

   itStandalone('keep the old file when the object cannot be written', function()
      torch.save(name, 'good')
      assert.matches('thread', support.raised(torch.save, name, {torch.Tensor(1e4), coroutine.create(print)}))
      assertUntouched()
   end)

   itStandalone('keep the old file when the disk takes no more', function()
      torch.save(name, 'good')
      local status, output = support.shell("trap '' XFSZ; ulimit -f 8; "
         .. support.th('-e', ('torch.save(%q, torch.Tensor(1e4):fill(1))'):format(name)))
      assert.equal(1, status)
      assert.matches('cannot save.*File too large', output)
      assertUntouched()
   end)

   itStandalone('keep the old file when the process dies', function()
      torch.save(name, 'good')
      local status = support.shell(support.th('-e', ([[
         torch.class('Fatal').write = function(_, file) file:synchronize() os.exit(9) end
         torch.save(%q, {torch.Tensor(1e4):fill(1), Fatal()})]]):format(name)))
      assert.same({9, 'good'}, {status, torch.load(name)})
   end)

   for format, bytes in pairs{b32 = 4, b64 = 8} do
      local value = {torch.LongTensor{{-3, 2^31 - 1}}:t(), torch.FloatTensor{0.5}}
      local function writeWithLongSize(to)
         local file = torch.DiskFile(to, 'w'):binary():longSize(bytes)
         file:writeObject(value)
         file:close()
      end

      it(('read a file whose longs have %d bytes'):format(bytes), function()
         writeWithLongSize(name)
         local size = '\2' .. ('\0'):rep(bytes - 1)
         assert.matches('torch.LongStorage' .. size .. '\253\255', support.read(name), nil, true)
         local loaded = torch.load(name, format)
         assert.same({{{-3}, {2^31 - 1}}, {0.5}}, {loaded[1]:totable(), loaded[2]:totable()})
      end)

      itStandalone('write one in ' .. format, function()
         writeWithLongSize(name .. '.wanted')
         torch.save(name, value, format)
         assert.equal(support.read(name .. '.wanted'), support.read(name))
      end)
   end

   it('write through a link, and keep permissions', function()
      torch.save(name, 'old')
      support.shell(('cd %s && chmod 640 *.t7 && ln -s *.t7 link'):format(folder))
      torch.save(folder .. '/link', 'new')
      assert.same({'new', 'link', 'rw-r-----'},
         {torch.load(name), lfs.symlinkattributes(folder .. '/link', 'mode'), lfs.attributes(name, 'permissions')})
   end)

   it('write the missing target of a chain of links', function()
      support.shell(('cd %s && mkdir inner && ln -s inner/second first && ln -s ../target inner/second'):format(folder))
      torch.save(folder .. '/first', 'new')
      assert.same({'new', 'link', 'link'}, {torch.load(folder .. '/target'),
         lfs.symlinkattributes(folder .. '/first', 'mode'), lfs.symlinkattributes(folder .. '/inner/second', 'mode')})
   end)

   itStandalone('leave alone a link that leads nowhere', function()
      support.shell(('cd %s && ln -s loop loop && ln -s absent/file lost'):format(folder))
      for link, cause in pairs{loop = 'too many levels', lost = 'No such file'} do
         assert.matches(cause, support.raised(torch.save, folder .. '/' .. link, 1))
         assert.equal('link', lfs.symlinkattributes(folder .. '/' .. link, 'mode'))
      end
   end)

   itStandalone('name the cause when a file is of the wrong kind', function()
      assert.matches('No such file', support.raised(torch.load, name))
      assert.matches(paths.is_win() and 'os error 3' or 'No such file',
         support.raised(torch.save, name .. '/inner.t7', 1))
      assert.matches('directory', support.raised(torch.load, folder))
      support.write(name, '')
      assert.matches('empty', support.raised(torch.load, name))
      support.write(name, '<html>Not found</html>')
      assert.matches('not a Torch file', support.raised(torch.load, name))
      support.write(name, '1\n3.14')
      assert.matches('may be truncated', support.raised(torch.load, name))
   end)

   itStandalone('tell the formats apart, whichever is named, also in a pipe', function()
      local value = {torch.LongTensor{{-3, 7}}, torch.FloatStorage{0, 1}, torch.Tensor()}
      for _, format in ipairs{'binary', 'ascii', 'b32'} do
         torch.save(name, value, format)
         local bytes = support.read(name)
         for _, loaded in ipairs{torch.load(name), torch.load(name, 'ascii'), torch.deserialize(bytes)} do
            assert.same({{{-3, 7}}, {0, 1}, 0}, {loaded[1]:totable(), loaded[2]:totable(), loaded[3]:dim()})
         end
         local code = "print(torch.load('/dev/stdin')[1]:sum())"
         assert.same({0, '4\n'}, {support.shell(('cat %s | %s'):format(support.quote(name), support.th('-e', code)))})
      end
   end)

   itStandalone('do not take a storage that has lost its end for one with longs of 4 bytes', function()
      support.write(name, torch.serialize(torch.FloatStorage{1, 2, 3}):sub(1, -5))
      assert.matches("truncated.*'b32'", support.raised(torch.load, name))
      torch.save(name, torch.FloatStorage{1, 2, 3}, 'b32')
      assert.same({1, 2, 3}, torch.load(name):totable())
   end)

   itStandalone('refuse a number that a long of 4 bytes cannot hold', function()
      assert.matches('4294967296 does not fit', support.raised(torch.save, name, torch.LongTensor{2^32}, 'b32'))
   end)

   itStandalone('read an ascii file that has been through a Windows editor', function()
      support.write(name, '\239\187\191' .. torch.serialize({key = torch.Tensor{1, 2}}, 'ascii'):gsub('\n', '\r\n'))
      assert.same({1, 2}, torch.load(name, 'ascii').key:totable())
   end)
end)
