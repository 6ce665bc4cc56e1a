-- torch.save and torch.load, and their counterparts for strings and storages.

local native = require 'cltorch_native'

local LONG_BYTES = {binary = 0, b32 = 4, b64 = 8, ascii = 0}

local function checkArguments(caller, name, format)
   if type(name) ~= 'string' then error(('%s: a string expected, got %s'):format(caller, torch.type(name)), 3) end
   if format ~= nil and not LONG_BYTES[format] then
      error(("%s: the format must be 'binary', 'ascii', 'b32' or 'b64', not %s"):format(caller, tostring(format)), 3)
   end
end

local function configure(file, format, referenced)
   if format ~= 'ascii' then file:binary():longSize(LONG_BYTES[format or 'binary']) end
   return file:referenced(referenced ~= false)
end

local function writeFile(name, object, format, referenced)
   local file = configure(torch.DiskFile(name, 'w'), format, referenced)
   local done, problem = pcall(file.writeObject, file, object)
   if not done then file:quiet() end
   file:close()
   if not done then error(problem, 0) end
end

-- The object goes to a new file, which takes the place of the old one only once it is whole and on the disk.
function torch.save(name, object, format, referenced)
   checkArguments('torch.save', name, format)
   local problem = native.standalone.replaceFile(name, function(draft)
      local done, failure = pcall(writeFile, draft, object, format, referenced)
      return not done and tostring(failure) or nil
   end)
   if problem then error(('cannot save <%s>: %s'):format(name, problem), 2) end
end

-- What a file that failed to load seems to be instead, going by its first bytes.
local function diagnose(file)
   if file:_remaining() == math.huge then return nil end
   local start = file:quiet():seek(1):readChar(8):string():gsub('^\239\187\191', '')
   if start == '' then return 'the file is empty' end
   if file:isBinary() and start:find '^%d\r?\n' then return "it is in the ascii format: pass 'ascii' after its name" end
   if not file:isBinary() and start:find '^[\1-\8]%z%z%z' then return "it is a binary file: leave out 'ascii'" end
   if not start:find(file:isBinary() and '^[%z\1-\8]' or '^%s*%d') then return 'it is not a Torch file' end
end

local function readAll(file, description)
   local done, result = pcall(file.readObject, file)
   local problem = not done and (diagnose(file) or tostring(result))
   file:close()
   -- A message that starts with a place comes from a class that did not find what it expected to read.
   if problem and problem:find '^%S+%.lua:%d+:' then problem = 'the file may be corrupt: ' .. problem end
   if problem then error(('cannot load %s: %s'):format(description, problem), 3) end
   return result
end

function torch.load(name, format, referenced)
   checkArguments('torch.load', name, format)
   local file = configure(torch.DiskFile(name, 'r'), format, referenced)
   -- An editor may have put a byte order mark in front of an ascii file.
   if format == 'ascii' and file:_remaining() < math.huge then
      file:seek(file._handle:read(3) == '\239\187\191' and 4 or 1)
   end
   return (readAll(file, '<' .. name .. '>'))
end

function torch.serializeToStorage(object, format)
   checkArguments('torch.serialize', '', format)
   local file = configure(torch.MemoryFile 'w', format)
   file:writeObject(object)
   local storage = file:storage()
   return storage:resize(#storage - 1)
end

function torch.serialize(object, format)
   return torch.serializeToStorage(object, format):string()
end

function torch.deserialize(text, format)
   checkArguments('torch.deserialize', text, format)
   local file = configure(torch.MemoryFile 'rw', format)
   file:writeString(text)
   return (readAll(file:seek(1), 'a serialized object'))
end

function torch.deserializeFromStorage(storage, format)
   return torch.deserialize(storage:string(), format)
end

torch.saveobj, torch.loadobj = torch.save, torch.load
