-- hdf5.DataSetOptions: how a dataset is to be stored.

local Options = torch.class('hdf5.DataSetOptions', require 'companions.hdf5.package')

function Options:setChunked(...)
   for i = 1, math.max(select('#', ...), 1) do
      local size = select(i, ...)
      if type(size) ~= 'number' or size < 1 then
         error('setChunked: a positive size for each dimension expected, got ' .. tostring(size), 2)
      end
   end
   self._chunks = {...}
   return self
end

function Options:setDeflate(level)
   level = level or 6
   if type(level) ~= 'number' or level < 0 or level > 9 then error('setDeflate: a level from 0 to 9 expected', 2) end
   self._deflate = level
   return self
end

function Options:__tostring__()
   return ('[DataSetOptions: chunking=%s, deflate=%s]'):format(
      self._chunks and table.concat(self._chunks, 'x') or 'none', tostring(self._deflate or false))
end
