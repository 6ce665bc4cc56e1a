-- hdf5.HDF5File: an open file. What is written reaches the disk at `close`, at `flush`, or before the next read.

local hdf5 = require 'companions.hdf5.package'
local native = require('cltorch_companions').hdf5
require 'companions.hdf5.nodes'

local File = torch.class('hdf5.HDF5File', hdf5)

local MODES = {r = true, ['r+'] = true, w = true, ['w-'] = true, x = true, a = true}

function File:__init(name, mode)
   mode = mode or 'a'
   if type(name) ~= 'string' then error('hdf5.open: the name of a file expected, got ' .. torch.type(name), 0) end
   if not MODES[mode] then error('hdf5.open: the mode must be r, r+, w, w- or a, not ' .. tostring(mode), 0) end
   local exists = paths.filep(name) or paths.dirp(name)
   local opened, handle = false, 'it exists already'
   if not (exists and (mode == 'w-' or mode == 'x')) then
      opened, handle = pcall(native.open, name, mode == 'r' or mode == 'r+' or mode == 'a' and exists, mode ~= 'r')
   end
   if not opened then error(('hdf5: cannot open <%s>: %s'):format(name, handle), 0) end
   self._name, self._isWritable, self._handle = name, mode ~= 'r', handle
end

function File:_fail(verb, path, problem)
   error(('hdf5: cannot %s %s<%s>: %s'):format(verb, path and ('/%s in '):format(path) or '', self._name, problem), 0)
end

local VERBS = {members = 'read', describe = 'read', append = 'append to', flush = 'save', close = 'save'}

local function finish(file, operation, path, done, ...)
   if not done then file:_fail(VERBS[operation] or operation, path, ...) end
   return ...
end

--- Calls a native function on the file and a path in it.
function File:_call(operation, path, ...)
   if not self._handle then finish(self, operation, path, false, 'the file is closed') end
   return finish(self, operation, path, pcall(native[operation], self._handle, path, ...))
end

-- Without a leading, trailing or doubled slash.
local function normalised(path)
   if type(path) ~= 'string' then error('hdf5: a path in the file expected, got ' .. torch.type(path), 3) end
   return (path:gsub('/+', '/'):gsub('^/', ''):gsub('/$', ''))
end

function File:read(path)
   path = normalised(path or '/')
   local names = self:_call('members', path)
   return names and hdf5.HDF5Group(self, path, names) or hdf5.HDF5DataSet(self, path)
end

function File:all()
   return self:read('/'):all()
end

-- Halves are written as floats.
local function onHost(tensor)
   local element = torch.typename(tensor):gsub('^torch%.Cl', ''):gsub('^torch%.Cuda', ''):match '(%a*)Tensor$'
   if element == '' or element == 'Half' then element = 'Float' end
   return tensor:type(('torch.%sTensor'):format(element)):contiguous()
end

local function store(file, operation, path, data, options)
   if type(data) == 'table' then
      for name, member in pairs(data) do store(file, operation, normalised(path .. '/' .. name), member, options) end
      return
   end
   local function fail(problem) finish(file, operation, path, false, problem) end
   if not torch.isTensor(data) then fail('a tensor or a table of them expected, got ' .. torch.type(data)) end
   if path == '' then fail 'a tensor needs a name' end
   local chunks, deflate = options and options._chunks, options and options._deflate
   if deflate and not chunks then fail 'compression needs chunks: call setChunked too' end
   if chunks and #chunks ~= data:dim() then
      fail(('the chunks have %d dimensions, and the tensor has %d'):format(#chunks, data:dim()))
   end
   file:_call(operation, path, onHost(data), chunks, deflate)
end

--- A table is written as a group.
function File:write(path, data, options)
   store(self, 'write', normalised(path), data, options)
end

--- Extends a dataset along its first dimension.
function File:append(path, data, options)
   store(self, 'append', normalised(path), data, options)
end

function File:filename()
   return self._name
end

function File:flush()
   self:_call 'flush'
end

function File:close()
   if self._handle then self:_call 'close' end
   self._handle = nil
end

function File:__tostring__()
   return ('[HDF5File: %s]'):format(self._name)
end

-- A file is sent to another thread as its name, and opened again there.
function File:__write(stream)
   self:flush()
   stream:writeObject{name = paths.concat(self._name), mode = self._isWritable and 'r+' or 'r'}
end

function File:__read(stream)
   local saved = stream:readObject()
   self:__init(saved.name, saved.mode)
end
