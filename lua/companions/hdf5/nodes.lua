-- hdf5.HDF5DataSet and hdf5.HDF5Group: the things that a file holds. Each is its file and its path there.

local hdf5 = require 'companions.hdf5.package'

local DataSet = torch.class('hdf5.HDF5DataSet', hdf5)

function DataSet:__init(file, path)
   self._file, self._path = file, path
   self._sizes, self._element, self._isUnsigned = file:_call('describe', path)
end

function DataSet:dataspaceSize()
   return {unpack(self._sizes)}
end

function DataSet:getTensorFactory()
   if not self._element then self._file:_fail('read', self._path, 'it does not hold numbers') end
   return torch[self._element .. 'Tensor']
end

local WIDER = {Short = 'int', Int = 'long'}

-- Torch has no unsigned types but Byte. The signed one of the same width serves unless a value is too large for it.
local function widened(dataset, tensor)
   if dataset._element == 'Byte' or tensor:nElement() == 0 or tensor:min() >= 0 then return tensor end
   local method = WIDER[dataset._element]
      or dataset._file:_fail('read', dataset._path, 'it holds numbers of 2^63 or more, which no tensor can')
   local wide = tensor[method](tensor)
   return wide:add(wide:lt(0):typeAs(wide):mul(2 ^ (8 * tensor:elementSize())))
end

local function read(dataset, ranges)
   local values = dataset._file:_call('read', dataset._path, ranges)
   if type(values) == 'table' and #dataset._sizes == 0 then return values[1] end
   return dataset._isUnsigned and widened(dataset, values) or values
end

function DataSet:all()
   return read(self)
end

--- Takes an index or a `{first, last}` for each dimension. The result keeps them all.
function DataSet:partial(...)
   local function fail(problem, ...) self._file:_fail('read', self._path, problem:format(...)) end
   local ranges = {...}
   if #ranges ~= #self._sizes then fail('it has %d dimensions, and partial got %d ranges', #self._sizes, #ranges) end
   for dim, size in ipairs(self._sizes) do
      local range = type(ranges[dim]) == 'table' and ranges[dim] or {ranges[dim]}
      local first, last = range[1] or 1, range[2] or range[1] or size
      if type(first) ~= 'number' or type(last) ~= 'number' or not (1 <= first and first <= last and last <= size) then
         fail('the range {%s, %s} does not fit dimension %d, of size %.0f', tostring(first), tostring(last), dim, size)
      end
      ranges[dim] = {math.floor(first) - 1, math.floor(last)}
   end
   return read(self, #ranges > 0 and ranges or nil)
end

function DataSet:close() end

function DataSet:__tostring__()
   return ('[HDF5DataSet /%s %s]'):format(self._path, table.concat(self._sizes, 'x'))
end

local Group = torch.class('hdf5.HDF5Group', hdf5)

-- A link to a group above would make the tree endless.
local MAX_DEPTH = 64

function Group:__init(file, path, names)
   self._file, self._path = file, path
   -- Programs list a group through this field.
   self._children = {}
   if select(2, path:gsub('/', '')) >= MAX_DEPTH then
      file:_fail('read', path, ('its groups nest over %d deep, or link to themselves'):format(MAX_DEPTH))
   end
   for _, name in ipairs(names) do self._children[name] = self:read(name) end
end

function Group:read(path)
   return self._file:read(self._path .. '/' .. path)
end

function Group:all()
   local values = {}
   for name, child in pairs(self._children) do values[name] = child:all() end
   return values
end

function Group:close() end

function Group:__tostring__()
   return ('[HDF5Group /%s]'):format(self._path)
end
