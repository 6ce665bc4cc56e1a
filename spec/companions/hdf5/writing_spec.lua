local support = require 'spec.companions.hdf5.support'
local hdf5 = require 'companions.hdf5'

local chunked, contents, plain, raises = support.chunked, support.contents, support.plain, support.raises
local grid = torch.range(0, 104):view(7, 5, 3)

describe('writing HDF5', function()
   local folder, name
   before_each(function()
      folder = support.newFolder()
      name = folder .. "/it's $é.h5"
   end)
   after_each(function() paths.rmall(folder, 'yes') end)

   local function copyFixture(fixture)
      support.write(name, support.read(support.FIXTURES .. fixture))
      support.write(folder .. '/linked.h5', support.read(support.FIXTURES .. 'linked.h5'))
   end

   it('takes each type, views, device tensors and tables, and compresses', function()
      require 'cltorch'
      local file, zeros = hdf5.open(name, 'w'), torch.zeros(300, 300)
      for _, element in pairs{'Byte', 'Char', 'Short', 'Int', 'Long', 'Float', 'Double'} do
         local tensor = grid:type('torch.' .. element .. 'Tensor'):transpose(1, 3)
         file:write(element, tensor)
         assert.equal(tensor:type(), file:read(element):all():type())
         assert.same(tensor:totable(), file:read(element):all():totable())
      end
      file:write('/a', {b = {device = grid:cl(), half = grid:clHalf(), long = grid:clLong()}, none = {}})
      file:write('zeros', zeros, chunked(64, 64):setDeflate())
      file:close()
      local all, values = hdf5.open(name, 'r'):all(), grid:totable()
      assert.same({b = {device = values, half = values, long = values}, none = {}}, plain(all.a))
      assert.is_true(all.zeros:equal(zeros) and #support.read(name) < 30000)
   end)

   it('copies a large view a block at a time', function()
      local file, view = hdf5.open(name, 'w'), torch.range(1, 700 * 501):view(700, 501):t()
      file:write('whole', view)
      file:write('chunked', view, chunked(300, 7))
      assert.is_true(file:read('whole'):all():equal(view) and file:read('chunked'):all():equal(view))
      file:close()
   end)

   it("keeps a dataset whose index outgrows the library's cache", function()
      local file, rows = hdf5.open(name, 'w'), torch.range(1, 1e5):float():view(-1, 1)
      file:write('rows', rows, chunked(1, 1))
      file:close()
      assert.is_true(hdf5.open(name, 'r'):read('rows'):all():equal(rows))
   end)

   it('takes strings of any bytes', function()
      local strings = {one = 'déjà', none = '', list = {'cat', '', 'caf\233'}, zeros = {'a\0b', 'c'}}
      local file = hdf5.open(name, 'w')
      file:write('/', strings)
      file:append('list', {'dog', 'eel'})
      file:append('log', 'first')
      file:append('log', 'second')
      raises('drops a zero byte', file.write, file, 'bad', 'a\0')
      raises('cannot hold a zero byte', file.append, file, 'list', 'a\0b')
      raises('at most 3 bytes', file.append, file, 'zeros', 'long')
      raises('does not hold plain numbers', file.append, file, 'list', torch.ones(1))
      assert.same({'caf\233', 'dog'}, file:read('list'):partial{3, 4})
      file:close()
      strings.list, strings.log = {'cat', '', 'caf\233', 'dog', 'eel'}, {'first', 'second'}
      assert.same(strings, contents(name))
   end)

   it('appends, also to a file that was closed or collected', function()
      for i, mode in ipairs{'w', 'r+'} do
         local file = hdf5.open(name, mode)
         for _ = 1, 2 do file:append('rows', torch.IntTensor(1, 2):fill(i), chunked(1, 1)) end
         raises('cannot follow', file.append, file, 'rows', torch.IntTensor(1, 3))
         raises('takes IntTensors', file.append, file, 'rows', torch.FloatTensor(1, 2))
         file = nil -- luacheck: ignore
         for _ = 1, 2 do collectgarbage() end
      end
      assert.same({rows = {{1, 1}, {1, 1}, {2, 2}, {2, 2}}}, contents(name))
   end)

   support.itOnLinux('appends for the cost of the batch, whatever the chunks', function()
      local function bytesWritten() return tonumber(support.read('/proc/self/io'):match 'wchar: (%d+)') end
      local batch = torch.FloatTensor(16, 1024):fill(1)
      for key, options in pairs{default = false, small = chunked(16, 1024), large = chunked(200, 1024)} do
         local before = bytesWritten()
         for _ = 1, 50 do
            local file = hdf5.open(name)
            file:append(key, batch, options or nil)
            file:close()
         end
         assert.is_true(bytesWritten() - before < 3 * 50 * 4 * batch:nElement(), key)
      end
   end)

   support.withPython('leaves all else in a file as h5py saw it', function()
      copyFixture 'kinds.h5'
      local expected, file = support.seenByH5py(name), hdf5.open(name)
      file:write('new/words', {'é'})
      file:append('fixed', {
         halves = torch.FloatTensor{{3, 0.5}}, flags = torch.CharTensor{0}, small = torch.IntTensor{65535},
         words = 'two', codes = 'c', lzf = torch.FloatTensor(2, 64):fill(1),
      })
      raises('out of the range', file.append, file, 'fixed/small', torch.ShortTensor{1, -1})
      raises('several names', file.append, file, 'fixed/first name', torch.ones(1))
      raises('link to another file', file.write, file, 'elsewhere/x', grid)
      raises('kept in other datasets', file.append, file, 'grids/virtual', torch.LongTensor(1, 4))
      assert.equal(136, file:read('grids/virtual'):all():sum())
      file:close()

      local seen = support.seenByH5py(name)
      for key, part in pairs{
         new = 'Group', ['new/words'] = [=[[b'\xc3\xa9']]=], ['fixed/flags'] = "'bool', [True, False]",
         ['fixed/halves'] = "'>f2', [[1.0, 2.0], [3.0, 0.5]], '7.0', None, {'sizes': [1, 2], 'unit': 'm'}",
         ['fixed/small'] = "'uint16', [1, 65535]", ['fixed/words'] = "[b'one', b'two']",
         ['fixed/codes'] = "'|S2', [b'ab', b'c']", ['fixed/lzf'] = "1.0, 1.0]], '0.0', 'lzf'",
      } do
         assert(seen[key]:find(part, 1, true), seen[key])
         expected[key] = seen[key]
      end
      assert.same(expected, seen)
      assert.equal('MATLAB', support.read(name):sub(1, 6))
   end)

   it('refuses what it cannot write, and changes nothing', function()
      local file, endless = hdf5.open(name, 'w'), {}
      endless.again = endless
      file:write('a/b', grid)
      raises('name is taken', file.write, file, 'a', grid)
      raises('is a dataset', file.write, file, 'a/b/c', grid)
      raises('got boolean', file.write, file, 'c', true)
      raises('hold themselves', file.write, file, 'c', endless)
      raises('chunks have 1 dimensions', file.write, file, 'c', grid, chunked(2))
      raises('over 256 MiB', file.write, file, 'c/d', grid, chunked(1000, 1000, 100))
      file:close()
      raises('closed', file.read, file, 'a')
      raises('exists already', hdf5.open, name, 'w-')
      raises('folder does not exist', hdf5.open, folder .. '/absent/a.h5', 'w')
      file = hdf5.open(name, 'r')
      raises('only for reading', file.write, file, 'c', grid)
      raises('/c in <' .. name .. '>: there is no such', file.read, file, 'c')
      assert.same({a = {b = grid:totable()}}, plain(file:all()))
   end)

   it('keeps what it has accepted however the process ends', function()
      for _, fixture in ipairs{'linked.h5', 'latest.h5'} do
         copyFixture(fixture)
         local kill = "local ffi = require 'ffi' ffi.cdef 'int raise(int)' ffi.C.raise(9)"
         for key, ending in pairs{exit = 'os.exit(0)', error = "error 'x'", kill = kill} do
            support.run(name, ('f = hdf5.open(name) f:write(%q, torch.ones(2)) %s'):format(key, ending))
            assert.same({1, 1}, contents(name)[key])
         end
      end
   end)

   it('raises when the disk is full, and leaves the file whole', function()
      local _, output = support.run(name, [[
         local file, large = hdf5.open(name, 'w'), torch.rand(2e6)
         file:append('rows', torch.ones(2))
         print(pcall(file.write, file, 'large', large))
         print(pcall(file.write, file, 'chunked', large, hdf5.DataSetOptions():setChunked(1000):setDeflate(1)))
         print(pcall(file.append, file, 'rows', large))
         file:write('small', torch.ones(1))]], "trap '' XFSZ; ulimit -f 10000;")
      assert.equal(3, select(2, output:gsub('File too large', '')), output)
      assert.same({rows = {1, 1}, small = {1}}, contents(name))
   end)

   it('shares a file among the handles of a process', function()
      local first, second, reader = hdf5.open(name), hdf5.open(name), hdf5.open(name, 'r')
      first:append('rows', torch.ones(1))
      local rows = reader:read 'rows'
      second:append('rows', torch.zeros(1))
      first:close()
      second:write('last', torch.ones(1))
      second:close()
      assert.same({2}, rows:dataspaceSize())
      assert.same({rows = {1, 0}, last = {1}}, plain(reader:all()))
   end)

   local whereReplaceable = support.itIf(not paths.is_win(), 'a system that replaces open files')
   whereReplaceable('lets an older handle read a file that was replaced, and harm nothing', function()
      local old = hdf5.open(name, 'w')
      old:write('old', torch.ones(1))
      local new = hdf5.open(name, 'w')
      new:write('new', old:read('old'):all())
      new:close()
      raises('replaced', old.write, old, 'lost', torch.ones(1))
      old:close()
      assert.same({new = {1}}, contents(name))
   end)

   it('has one process write at a time, and sees what another has written', function()
      local file, addition = hdf5.open(name, 'w'), "print(pcall(function() hdf5.open(name):write('b', 'b') end))"
      file:write('a', 'a')
      assert.matches('another program has it open', (select(2, support.run(name, addition))))
      file:flush()
      assert.same({a = 'a'}, file:all())
      assert.matches('true', (select(2, support.run(name, addition))))
      assert.same({a = 'a', b = 'b'}, file:all())
      file:write('c', 'c')
      file:close()
      assert.same({a = 'a', b = 'b', c = 'c'}, contents(name))
   end)
end)
