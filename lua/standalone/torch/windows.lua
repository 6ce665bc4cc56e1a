-- Loaded on Windows alone. It makes Lua's own library do there what Torch programs expect of it.

local ffi = require 'ffi'
local entropy = require('cltorch_native').standalone.entropy

-- The C library's names are in the root of the drive, which users may not write. As on Unix, the file is created.
rawset(os, 'tmpname', function()
   local name = ('%s/lua_%08x%08x'):format((os.getenv 'TEMP' or '.'):gsub('\\', '/'), entropy(), entropy())
   assert(io.open(name, 'wb')):close()
   return name
end)

ffi.cdef 'int MoveFileExA(const char *from, const char *to, unsigned long flags);'
local MOVEFILE_REPLACE_EXISTING = 1
local rename = os.rename

-- Programs write a checkpoint under another name and rename it over the last, which the C library refuses here.
rawset(os, 'rename', function(from, to)
   local renamed, problem, code = rename(from, to)
   if renamed or ffi.C.MoveFileExA(tostring(from), tostring(to), MOVEFILE_REPLACE_EXISTING) ~= 0 then return true end
   return nil, problem, code
end)

local open = io.open

-- The C library says "Permission denied" of a folder, which hides the cause.
rawset(io, 'open', function(name, ...)
   local file, problem, code = open(name, ...)
   if file then return file end
   return nil, require('paths').dirp(name) and name .. ': Is a directory' or problem, code
end)
