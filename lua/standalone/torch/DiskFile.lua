-- torch.DiskFile and torch.PipeFile: a File over one of Lua's own, which the FFI passes to C as a FILE pointer.

local ffi = require 'ffi'

ffi.cdef [[
size_t fread(void *, size_t, size_t, void *);
size_t fwrite(const void *, size_t, size_t, void *);
int fgetc(void *);
int ungetc(int, void *);
char *strerror(int);
int fileno(void *);
int isatty(int);
int _fileno(void *);
int _isatty(int);
]]
local C = ffi.C

-- Makes a constructor from `open(name, mode)`, which returns what io.open does.
local function opener(className, open)
   return function(name, mode, quiet)
      if type(name) ~= 'string' then error(('%s: a name expected, got %s'):format(className, torch.type(name)), 2) end
      mode = mode or 'r'
      local file = torch.File._new(torch.getmetatable(className), mode)
      local handle, problem = open(name, mode)
      if not handle then
         if quiet then return nil end
         error(('cannot open <%s> in mode %s: %s'):format(name, mode, problem:match '[^:]*$':sub(2)), 0)
      end
      file._name, file._handle = name, handle
      return file
   end
end

local DiskFile = torch.newmetatable('torch.DiskFile', 'torch.File', opener('torch.DiskFile', function(name, mode)
   if mode ~= 'rw' then
      local handle, problem = io.open(name, mode .. 'b')
      if handle and mode == 'r' then
         -- A folder opens like a file, and fails only when it is read.
         local _, unreadable = handle:read(0)
         if unreadable then return handle:close() and nil, ': ' .. unreadable end
      end
      return handle, problem
   end
   local created, problem = io.open(name, 'ab')
   if not created then return nil, problem end
   created:close()
   return io.open(name, 'r+b')
end))

torch.newmetatable('torch.PipeFile', 'torch.DiskFile', opener('torch.PipeFile', function(command, mode)
   if mode == 'rw' then return nil, ': a pipe goes one way' end
   -- Windows would otherwise change line ends, and Unix does not know the letter.
   return io.popen(command, jit.os == 'Windows' and mode .. 'b' or mode)
end))

-- C wants a seek between a read and a write.
local function turn(file, writing)
   if file._writing ~= writing then
      if file._writing ~= nil then file._handle:seek 'cur' end
      file._writing = writing
   end
   return file._handle
end

function DiskFile:_put(pointer, count)
   local written = tonumber(C.fwrite(pointer, 1, count, turn(self, true)))
   if written < count then self._problem = ffi.string(C.strerror(ffi.errno())) end
   return written
end

function DiskFile:_take(pointer, count) return tonumber(C.fread(pointer, 1, count, turn(self, false))) end
function DiskFile:_getc() return C.fgetc(turn(self, false)) end
function DiskFile:_ungetc(byte) C.ungetc(byte, self._handle) end
function DiskFile:_tell() return self._handle:seek() or error('a pipe has no position', 3) end

function DiskFile:_seek(offset)
   return self._handle:seek(offset and 'set' or 'end', offset)
end

function DiskFile:_remaining()
   local here = self._handle:seek()
   if not here then return math.huge end
   -- Finding the end drops the read buffer, so it is found again only if the file may have grown.
   if not self._end or self._writable or here >= self._end then
      self._end = self:_seek()
      self:_seek(here)
   end
   return math.max(self._end - here, 0)
end

local function noting(file, done, problem)
   file._problem = problem
   return done
end

function DiskFile:_flush() return not self._writable or noting(self, self._handle:flush()) end
function DiskFile:_close() return noting(self, self._handle:close()) or torch.typename(self) == 'torch.PipeFile' end

function DiskFile:noBuffer()
   self._handle:setvbuf 'no'
   return self
end

function DiskFile.isLittleEndianCPU() return ffi.abi 'le' end
function DiskFile.isBigEndianCPU() return ffi.abi 'be' end

for order, swapped in pairs{native = false, little = ffi.abi 'be', big = ffi.abi 'le'} do
   DiskFile[order .. 'EndianEncoding'] = function(self)
      self._swapped = swapped
      return self
   end
end

function DiskFile:__tostring__()
   return ('%s on <%s> [status: %s -- mode %s]'):format(torch.typename(self), self._name, self:_status())
end

function torch.isatty(handle)
   if io.type(handle) ~= 'file' then error('torch.isatty: an open file expected, got ' .. torch.type(handle), 2) end
   if jit.os == 'Windows' then return C._isatty(C._fileno(handle)) ~= 0 end
   return C.isatty(C.fileno(handle)) ~= 0
end
