-- Shared by the driver specs. The search for drivers happens once in a process, so each case runs in its own.

local shared = require 'spec.support'

local support, quote = shared.extended(), shared.quote

-- Like busted's `describe`, but with a scratch folder, and only where the stand-in libraries can be built.
function support.describe(busted, name, body)
   if jit.os ~= 'Linux' then return busted.pending(name .. ' (the stand-in libraries are written for Linux)') end
   busted.describe(name, function()
      busted.setup(function() support.folder = shared.newFolder() end)
      busted.teardown(function() shared.shell('rm -r ' .. quote(support.folder)) end)
      body()
   end)
end

function support.must(command)
   local status, output = shared.shell(command)
   assert(status == 0, output)
   return output
end

local made = 0
function support.newFolder()
   made = made + 1
   local folder = ('%s/%d'):format(support.folder, made)
   support.must('mkdir ' .. quote(folder))
   return folder
end

-- The path of the library built from spec/driver/NAME.c.
function support.library(name)
   local library = ('%s/%s.so'):format(support.folder, name)
   if not paths.filep(library) then
      support.must(('cc -shared -fPIC -o %s spec/driver/%s.c -ldl'):format(quote(library), name))
   end
   return library
end

local TYPES = {CPU = 2, GPU = 4, Accelerator = 8}

-- Makes a driver with one platform, and gives its path.
-- A device is {name, type=, integrated=, version=, bus=, argumentBytes=, localBytes=}.
function support.fakeDriver(platform)
   local library = ('%s/%s'):format(support.newFolder(), platform.file or 'libfake.so')
   local lines = {('platform|%s|%d'):format(platform.name or 'Fake', platform.error or 0)}
   for _, device in ipairs(platform) do
      lines[#lines + 1] = ('device|%s|%d|%d|OpenCL %s|%d|%d|%d'):format(
         device[1], TYPES[device.type or 'GPU'], device.integrated and 1 or 0, device.version or '1.2', device.bus or 0,
         device.argumentBytes or 1024, device.localBytes or 32768)
   end
   support.write(library, support.read(support.library 'fake_driver'))
   support.write(library .. '.txt', table.concat(lines, '\n'))
   return library
end

-- Makes a folder with an .icd file for each text, in order.
function support.vendors(...)
   local folder = support.newFolder()
   for index, text in ipairs{...} do support.write(('%s/%d.icd'):format(folder, index), text .. '\n') end
   return folder
end

-- Whatever the machine has, a case starts from these; false unsets.
support.NO_DRIVERS = {
   OCL_ICD_VENDORS = '/no/such/folder', OCL_ICD_FILENAMES = false, CLTORCH_PROBE_DRIVERS = '0',
   CLTORCH_DEVICE = false, CLTORCH_OPENCL_LIBRARY = false,
}

local interpreter

-- Runs this process's interpreter with these words, and with the variables of each table in turn.
-- Gives the exit status and all the output.
function support.run(words, ...)
   interpreter = interpreter or io.popen('readlink /proc/$PPID/exe'):read()
   local variables, command = {LUA_PATH = package.path, LUA_CPATH = package.cpath, CLTORCH_LOG = false}, {}
   for _, more in ipairs{...} do
      for name, value in pairs(more) do variables[name] = value end
   end
   for name, value in pairs(variables) do
      command[#command + 1] = value and ('export %s=%s'):format(name, quote(tostring(value))) or 'unset ' .. name
   end
   command[#command + 1] = ('timeout 300 %s %s'):format(quote(words.interpreter or interpreter), quote(words))
   return shared.shell(table.concat(command, '; '))
end

-- The output of Lua code that must succeed, run after loading cltorch.
function support.output(code, ...)
   local status, output = support.run({'-l', 'cltorch', '-e', code}, ...)
   assert(status == 0, output)
   return output
end

function support.contains(text, ...)
   for _, part in ipairs{...} do assert(text:find(part, 1, true), ('no "%s" in:\n%s'):format(part, text)) end
end

return support
