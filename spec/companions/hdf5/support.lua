-- Shared by the specs of hdf5.

local hdf5 = require 'companions.hdf5'
local support = setmetatable({}, {__index = require 'spec.companions.model.support'})

support.FIXTURES = 'spec/fixtures/hdf5/'

function support.raises(part, ...)
   local problem = support.raised(...)
   assert(problem:find(part, 1, true), problem)
end

function support.chunked(...)
   return hdf5.DataSetOptions():setChunked(...)
end

--- The same with tables in place of tensors.
function support.plain(value)
   if torch.isTensor(value) then return value:totable() end
   if type(value) ~= 'table' then return value end
   local copy = {}
   for key, member in pairs(value) do copy[key] = support.plain(member) end
   return copy
end

--- All that a file holds.
function support.contents(name)
   local file = hdf5.open(name, 'r')
   local contents = support.plain(file:all())
   file:close()
   return contents
end

--- What h5py sees in a file, by name. Use it within `withPython`.
function support.seenByH5py(name)
   local lines = {}
   for key, line in support.python('../hdf5/list.py', name):gmatch "b'([^\n]-)' ([^\n]*)" do lines[key] = line end
   return lines
end

--- Runs Lua in another process, with `hdf5` and the file's `name`. `setUp` is for its shell.
function support.run(name, code, setUp)
   local script = ("require 'cltorch.torch' local hdf5, name = require 'companions.hdf5', %q %s"):format(name, code)
   return support.shell(('%s scripts/th -e %s; exit $?'):format(setUp or '', support.quote(script)))
end

return support
