-- Finds and reads the rockspec of a checkout.

local dir = require 'pl.dir'
local path = require 'pl.path'
local utils = require 'pl.utils'

-- Sorts a development version last, and others by their numbers.
local function rank(file)
   local name = path.basename(file)
   local isDevelopment = name:find '%-scm%-' or name:find '%-dev%-'
   return (isDevelopment and '1' or '0') .. name:gsub('%-%d+%.rockspec$', ''):gsub('%d+', function(digits)
      return ('%08d'):format(tonumber(digits))
   end)
end

local function newest(folder)
   local found = {}
   for _, place in ipairs{'', 'rocks', 'rockspec', 'rockspecs'} do
      place = path.join(folder, place)
      for _, file in ipairs(path.isdir(place) and dir.getfiles(place, '*.rockspec') or {}) do
         found[#found + 1] = file
      end
   end
   table.sort(found, function(a, b) return rank(a) > rank(b) end)
   return found[1] or error('it has no rockspec', 0)
end

--- The fields that the newest rockspec in a checkout sets.
return function(folder)
   local file, fields = newest(folder), {}
   local chunk, problem = load(assert(utils.readfile(file)), '@' .. file, 't', fields)
   if not chunk then error(problem, 0) end
   chunk()
   if type(fields.package) ~= 'string' or type(fields.build) ~= 'table' then
      error(file .. ' lacks a package or a build', 0)
   end
   return fields
end
