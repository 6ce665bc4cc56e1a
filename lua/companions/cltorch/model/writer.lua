-- Writes a binary .t7 file, as torch.save does, of host values among which there may be stand-ins.

local native = require('cltorch_companions').model
local objects = require 'cltorch.model.objects'

local TAGS = {['nil'] = 0, number = 1, string = 2, table = 3, instance = 4, boolean = 5}

local function writeAll(file, root)
   local indices, kept = {}, {} -- `kept` holds every object, so that no address is used again
   local write

   local function writeText(text)
      file:writeInt(#text)
      file:writeString(text)
   end

   local function writeEntries(entries)
      local keys = objects.sortedKeys(entries)
      file:writeInt(#keys)
      for _, key in ipairs(keys) do
         write(key)
         write(entries[key])
      end
   end

   -- What a class's own `write` takes for the file.
   local proxy = setmetatable({writeObject = function(_, value) write(value) end}, {__index = function(_, method)
      return function(_, ...) return file[method](file, ...) end
   end})

   local function writeInstance(object, className)
      local standsFor, version = objects.standsFor(object)
      writeText('V ' .. (standsFor and version or torch.version(object)))
      writeText(className)
      if not standsFor and object.write and type(object) == 'table' then return object:write(proxy) end
      local kind, element = objects.numericClass(className)
      if kind == 'Storage' then
         file:writeLong(object:size())
         if object:size() > 0 then file['write' .. element](file, object) end
      elseif kind == 'Tensor' then
         local layout = objects.layout(object)
         file:writeInt(#layout.sizes)
         for _, size in ipairs(layout.sizes) do file:writeLong(size) end
         for _, stride in ipairs(layout.strides) do file:writeLong(stride) end
         file:writeLong(layout.offset)
         write(layout.storage)
      else
         local fields = {}
         for key, value in next, object do fields[key] = value end
         write(fields)
      end
   end

   function write(value)
      local className = objects.className(value)
      file:writeInt(className and TAGS.instance or TAGS[type(value)])
      if type(value) == 'number' then return file:writeDouble(value) end
      if type(value) == 'string' then return writeText(value) end
      if type(value) == 'boolean' then return file:writeInt(value and 1 or 0) end
      if value == nil then return end

      local identity = type(value) == 'table' and value or torch.pointer(value)
      if indices[identity] then return file:writeInt(indices[identity]) end
      kept[#kept + 1] = value
      indices[identity] = #kept
      file:writeInt(#kept)
      if className then return writeInstance(value, className) end
      return writeEntries(value)
   end

   write(root)
end

--- The file is replaced only once the new one is whole.
return function(path, root)
   native.replaceFile(path, function(draft)
      local file = torch.DiskFile(draft, 'w'):binary()
      local written, problem = pcall(function()
         writeAll(file, root)
         file:synchronize()
      end)
      local length = written and file:position() - 1
      file:quiet():close()
      if not written then error(problem, 0) end
      -- Torch7 does not report a failure to write its last buffer.
      local handle = assert(io.open(draft, 'rb'))
      local isWhole = handle:seek 'end' == length
      handle:close()
      if not isWhole then error('not all of it could be written: the disk may be full', 0) end
   end)
end
