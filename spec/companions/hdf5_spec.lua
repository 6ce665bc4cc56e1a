local support = require 'spec.support'
local hdf5 = require 'companions.hdf5'

local FIXTURES = 'spec/fixtures/hdf5/'
local ELEMENTS = {
   u1 = 'Byte', i1 = 'Char', u2 = 'Short', i2 = 'Short', u4 = 'Int', i4 = 'Int', u8 = 'Long', i8 = 'Long',
   f2 = 'Float', f4 = 'Float', f8 = 'Double', ['>i4'] = 'Int', ['>f8'] = 'Double',
}

local grid = torch.range(0, 104):view(7, 5, 3)

local function raises(part, ...)
   local problem = support.raised(...)
   assert(problem:find(part, 1, true), problem)
end

local function checkFixture(file)
   local function checkGrid(dataset)
      assert.same({7, 5, 3}, dataset:dataspaceSize())
      assert.same(grid:totable(), dataset:all():totable())
      assert.same(grid[{{2, 6}, {4, 4}, {2, 3}}]:totable(), dataset:partial({2, 6}, 4, {2, 3}):totable())
   end
   for code, element in pairs(ELEMENTS) do
      local dataset = file:read('/types/' .. code)
      checkGrid(dataset)
      assert.equal('torch.' .. element .. 'Tensor', dataset:all():type())
      assert.equal(dataset:all():type(), dataset:getTensorFactory()():type())
   end
   for name in ('chunked gzip lzf growing boundless'):gmatch '%S+' do checkGrid(file:read('storage/' .. name)) end

   local odd = file:read('odd'):all()
   for name, value in pairs(odd) do odd[name] = torch.isTensor(value) and value:totable() or value end
   assert.same({
      scalar = {2.5}, flags = {1, 0}, large = {1, 2^32 - 1}, halves = {-1.5, 2^-24, math.huge},
      words = {'one', 'déjà'}, word = 'alone', none = {}, unwritten = {7, 7},
   }, odd)
end

describe('hdf5', function()
   local folder, name
   before_each(function()
      folder = support.newFolder()
      name = folder .. "/it's $é.h5"
   end)
   after_each(function() paths.rmall(folder, 'yes') end)

   local function chunked(...) return hdf5.DataSetOptions():setChunked(...) end

   for _, version in ipairs{'earliest', 'latest'} do
      it(("reads h5py's %s format"):format(version), function()
         checkFixture(hdf5.open(FIXTURES .. version .. '.h5', 'r'))
      end)

      it(('adds to a file in the %s format, and keeps what it held'):format(version), function()
         support.write(name, support.read(FIXTURES .. version .. '.h5'))
         local file = hdf5.open(name)
         file:write('new/data', grid)
         file:close()
         checkFixture(hdf5.open(name, 'r'))
         assert.same(grid:totable(), hdf5.open(name, 'r'):all().new.data:totable())
         assert.truthy(support.read(name):find 'kept')
      end)
   end

   it('reads a part of a dataset that is too large to read whole', function()
      local vast = hdf5.open(FIXTURES .. 'vast.h5', 'r'):read 'vast'
      assert.same({{1, 2, 0}}, vast:partial(1, {1, 3}):totable())
      assert.same({{0}}, vast:partial(1e6, 1e6):totable())
      raises('vast.h5>: [1000000, 1000000] elements are too many', vast.all, vast)
      raises('does not fit dimension 2', vast.partial, vast, 1, {0, 3})
      raises('partial got 1 ranges', vast.partial, vast, 1)
   end)

   it('writes each type, views, device tensors and tables, and compresses', function()
      require 'cltorch'
      local file, zeros = hdf5.open(name, 'w'), torch.zeros(300, 300)
      for _, element in pairs{'Byte', 'Char', 'Short', 'Int', 'Long', 'Float', 'Double'} do
         local tensor = grid:type('torch.' .. element .. 'Tensor'):transpose(1, 3)
         file:write(element, tensor)
         assert.equal(tensor:type(), file:read(element):all():type())
         assert.same(tensor:totable(), file:read(element):all():totable())
      end
      file:write('/a', {b = {device = grid:cl()}})
      file:write('zeros', zeros, chunked(64, 64):setDeflate())
      file:close()
      local all = hdf5.open(name, 'r'):all()
      assert.same(grid:totable(), all.a.b.device:totable())
      assert.is_true(all.zeros:equal(zeros) and #support.read(name) < 20000)
   end)

   it('appends, also to a file that was closed, and saves a file that never is', function()
      for i, mode in ipairs{'w', 'r+'} do
         local file = hdf5.open(name, mode)
         for _ = 1, 2 do file:append('rows', torch.IntTensor(1, 2):fill(i), chunked(1, 1)) end
         raises('cannot follow', file.append, file, 'rows', torch.IntTensor(1, 3))
         file = nil -- luacheck: ignore
         for _ = 1, 2 do collectgarbage() end
      end
      assert.same({{1, 1}, {1, 1}, {2, 2}, {2, 2}}, hdf5.open(name, 'r'):read('rows'):all():totable())
   end)

   it('refuses what it cannot write, and leaves the old file until the new one is whole', function()
      support.write(name, 'old')
      local file = hdf5.open(name, 'w')
      file:write('a/b', grid)
      raises('name is taken', file.write, file, 'a', grid)
      raises('is a dataset', file.write, file, 'a/b/c', grid)
      raises('got string', file.write, file, 'c', 'text')
      raises('chunks have 1 dimensions', file.write, file, 'c', grid, chunked(2))
      assert.equal('old', support.read(name))

      assert(os.rename(folder, folder .. '-moved'))
      raises('cannot save <' .. name, file.close, file)
      assert(os.rename(folder .. '-moved', folder))
      assert.equal('old', support.read(name))
      file:close()
      raises('closed', file.read, file, 'a')
      file = hdf5.open(name, 'r')
      raises('only for reading', file.write, file, 'c', grid)
      raises('/c in <' .. name .. '>: there is no such', file.read, file, 'c')
   end)

   it('names a file that is missing, truncated or of another kind', function()
      raises(name, hdf5.open, name, 'r')
      local whole = support.read(FIXTURES .. 'earliest.h5')
      for cause, bytes in pairs{empty = '', truncated = whole:sub(1, 5000), ['not an HDF5'] = ('text'):rep(300)} do
         support.write(name, bytes)
         raises(name, hdf5.open, name, 'r')
         raises(cause, hdf5.open, name, 'r')
      end
   end)

   it('gives values or an error for any damage', function()
      local whole, random, refused = support.read(FIXTURES .. 'earliest.h5'), torch.Generator(), 0
      torch.manualSeed(random, 1)
      for _ = 1, tonumber(os.getenv 'FUZZ_ROUNDS') or 100 do
         local at = torch.random(random, 1, #whole - 16)
         local damage = string.char(torch.random(random, 1, 255)):rep(16)
         support.write(name, whole:sub(1, at) .. damage .. whole:sub(at + 17))
         local read, problem = pcall(function() hdf5.open(name, 'r'):all() end)
         assert(read or problem:find(name, 1, true) and not problem:find 'internal error', problem)
         refused = refused + (read and 0 or 1)
      end
      assert.is_true(refused > 0)
   end)

   it('opens again after it is serialized, as for another thread', function()
      checkFixture(torch.deserialize(torch.serialize(hdf5.open(FIXTURES .. 'latest.h5', 'r'))))
   end)
end)
