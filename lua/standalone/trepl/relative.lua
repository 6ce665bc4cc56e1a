-- Gives th's `require`, for which a name that starts with a dot, and 'name.lua', are files. The first kind is relative
-- to the calling file, and may be data. As in Torch7, such a file is run or read each time that it is required.

local function callersFolder()
   local level, caller = 3, debug.getinfo(3, 'S')
   while caller and caller.what == 'C' do -- pcall
      level = level + 1
      caller = debug.getinfo(level, 'S')
   end
   local file = caller and caller.source:match '^@(.*)'
   return file and paths.dirname(file) or '.'
end

local readers = {}

function readers.th(file) return torch.load(file) end
readers.net = readers.th

function readers.json(file)
   return require('cjson').decode(assert(require('pl.utils').readfile(file)))
end

local LIBRARY = jit.os == 'Windows' and 'dll' or 'so'

readers[LIBRARY] = function(file)
   return assert(package.loadlib(file, 'luaopen_' .. paths.basename(file, LIBRARY)))()
end

local ENDINGS = {'.lua', '', '.th', '.net', '.json', '.' .. LIBRARY, '/init.lua'}

local function findFile(start)
   for _, ending in ipairs(ENDINGS) do
      if paths.filep(start .. ending) then return start .. ending end
   end
end

return function(plainRequire)
   return function(name)
      if type(name) ~= 'string' then return plainRequire(name) end
      if name:find '^%.' then
         -- `return require './name'` leaves no trace of its file, so the current folder is tried as well.
         local folder = callersFolder()
         local file = findFile(paths.concat(folder, name)) or findFile(paths.concat(name))
         if file then return (readers[paths.extname(file)] or dofile)(file) end
         -- Lua's own searchers read the dots as folders, so that '.a.b' is ./a/b.lua.
         if package.searchpath(name, package.path) and not name:find '[/\\]' then return plainRequire(name) end
         error(("module '%s' not found\nThere is no such Lua file in %s."):format(name, paths.concat(folder)), 0)
      end
      if name:find '%.lua$' and paths.filep(name) then return dofile(name) end
      return plainRequire(name)
   end
end
