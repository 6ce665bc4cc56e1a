-- torch.MemoryFile: a File in a CharStorage, whose last element is a zero that is no part of the file.

local ffi = require 'ffi'

local MemoryFile

-- Points the file at its storage, which others may have resized since it was handed out.
local function attach(file)
   local storage = file._storage
   file._bytes, file._room = storage:data(), math.max(storage:size() - 1, 0)
   if file._size > file._room then
      file._size = file._room
      file._offset = math.min(file._offset, file._size)
   end
end

MemoryFile = torch.newmetatable('torch.MemoryFile', 'torch.File', function(storage, mode)
   if type(storage) == 'string' then storage, mode = nil, storage end
   if storage ~= nil
      and not (torch.typename(storage) == 'torch.CharStorage' and #storage > 0 and storage[#storage] == 0) then
      error('torch.MemoryFile: a CharStorage that ends with a zero expected', 2)
   end
   local file = torch.File._new(MemoryFile, mode or 'rw')
   file._shared = storage ~= nil and mode ~= 'r'
   -- A reader takes a copy, which costs less than checking on a shared storage for every value it reads.
   file._storage = file._shared and storage or torch.CharStorage(storage and #storage or 1)
   if not storage then
      file._storage[1] = 0
   elseif not file._shared then
      file._storage:copy(storage)
   end
   file._offset, file._size = 0, #file._storage - 1
   attach(file)
   return file
end)

local function resize(file, room)
   file._storage:resize(room + 1)
   attach(file)
   file._bytes[room] = 0
end

function MemoryFile:_put(pointer, count)
   if self._shared then attach(self) end
   local ending = self._offset + count
   -- Only a storage that nobody else can see may be longer than the file.
   if ending > self._room then resize(self, self._shared and ending or math.max(ending, 2 * self._room, 255)) end
   if count > 0 then ffi.copy(self._bytes + self._offset, pointer, count) end
   self._offset, self._size = ending, math.max(self._size, ending)
   return count
end

function MemoryFile:_remaining()
   if self._shared then attach(self) end
   return self._size - self._offset
end

function MemoryFile:_take(pointer, count)
   count = math.min(count, self:_remaining())
   if count > 0 then ffi.copy(pointer, self._bytes + self._offset, count) end
   self._offset = self._offset + count
   return count
end

function MemoryFile:_getc()
   if self:_remaining() == 0 then return -1 end
   self._offset = self._offset + 1
   return self._bytes[self._offset - 1] % 256
end

function MemoryFile:_ungetc() self._offset = self._offset - 1 end
function MemoryFile:_tell() return self._offset end

function MemoryFile:_seek(offset)
   offset = offset or self._size
   if offset <= self._size then self._offset = offset end
   return offset <= self._size
end

function MemoryFile:_close()
   if not self._shared then self._storage:resize(0) end
   self._storage, self._bytes = nil, nil
   return true
end

function MemoryFile:storage()
   if not self._open then error('the file has been closed', 2) end
   if not self._shared then resize(self, self._size) end
   self._shared = true
   return self._storage
end

function MemoryFile:__tostring__()
   return ('torch.MemoryFile [status: %s -- mode: %s]'):format(self:_status())
end
