-- Torch's `paths`, over Penlight and LuaFileSystem. They load on first use, so `torch` comes up without them.

local function lazy(name)
   return setmetatable({}, {__index = function(_, key) return require(name)[key] end})
end
local lfs, path, dir = lazy 'lfs', lazy 'pl.path', lazy 'pl.dir'

paths = {home = os.getenv 'HOME' or os.getenv 'USERPROFILE' or '.', require = require}

function paths.is_win() return jit.os == 'Windows' end
function paths.is_mac() return jit.os == 'OSX' end

local SEPARATOR = paths.is_win() and '[/\\]' or '/'

-- Programs take names apart at '/', which Windows understands as well as its own separator.
local function withSlashes(name) return paths.is_win() and name:gsub('\\', '/') or name end

-- The folder of a name, with the separator that ends it, and the last component.
local function split(name)
   local trimmed = name:gsub('(.)' .. SEPARATOR .. '+$', '%1')
   local folder = trimmed:match('^.*' .. SEPARATOR) or ''
   return folder, trimmed:sub(#folder + 1)
end

function paths.basename(name, suffix)
   local _, base = split(name)
   local ending = suffix and '.' .. suffix:gsub('^%.', '')
   return ending and #base > #ending and base:sub(-#ending) == ending and base:sub(1, -#ending - 1) or base
end

function paths.dirname(name)
   local folder = split(name):gsub('(.)' .. SEPARATOR .. '+$', '%1')
   return folder == '' and '.' or folder
end

function paths.extname(name)
   return paths.basename(name):match '%.([^.]*)$'
end

function paths.cwd() return withSlashes(lfs.currentdir()) end
function paths.filep(name) return path.isfile(name) end

function paths.dirp(name)
   -- Windows finds no folder under a name that ends with a separator.
   return path.isdir(paths.is_win() and name:gsub('[/\\]$', '/.') or name)
end

function paths.concat(...)
   return withSlashes(path.normpath(path.join(paths.cwd(), '.', ...)))
end

function paths.dir(folder)
   if not paths.dirp(folder) then return nil end
   local names = {}
   for name in lfs.dir(folder) do names[#names + 1] = name end
   return names
end

function paths.files(folder, wanted)
   local names, i = paths.dir(folder) or {}, 0
   local function accepts(name)
      if type(wanted) == 'string' then return name:find(wanted) end
      return not wanted or wanted(name)
   end
   return function()
      repeat i = i + 1 until names[i] == nil or accepts(names[i])
      return names[i]
   end
end

function paths.iterdirs(folder)
   return paths.files(folder, function(name)
      return name ~= '.' and name ~= '..' and paths.dirp(path.join(folder, name))
   end)
end

function paths.iterfiles(folder)
   return paths.files(folder, function(name) return not paths.dirp(path.join(folder, name)) end)
end

function paths.mkdir(folder) return dir.makepath(paths.concat(folder)) end
function paths.rmdir(folder) return lfs.rmdir(folder) end

function paths.rmall(name, confirmation)
   if confirmation ~= 'yes' then return nil, "paths.rmall: the second argument must be 'yes'" end
   -- A link is removed, never followed.
   if lfs.symlinkattributes(name, 'mode') ~= 'directory' then return os.remove(name) end
   for _, entry in ipairs(paths.dir(name)) do
      if entry ~= '.' and entry ~= '..' then paths.rmall(path.join(name, entry), 'yes') end
   end
   return lfs.rmdir(name)
end

-- Its finalizer removes the temporary files when Lua closes.
local temporaries = newproxy(true)
getmetatable(temporaries).names = {}
getmetatable(temporaries).__gc = function(self)
   for _, name in ipairs(getmetatable(self).names) do os.remove(name) end
end

function paths.tmpname()
   local name = path.tmpname()
   table.insert(getmetatable(temporaries).names, name)
   return name
end

function paths.findprogram(...)
   for _, program in ipairs{...} do
      for folder in (os.getenv 'PATH' or ''):gmatch(paths.is_win() and '[^;]+' or '[^:]+') do
         local file = paths.concat(folder, program .. (paths.is_win() and '.exe' or ''))
         if paths.filep(file) then return file end
      end
   end
end

-- The folder of the running interpreter.
function paths.execdir()
   local first = 0
   while arg and arg[first - 1] do first = first - 1 end
   local program = arg and arg[first]
   if program and not program:find(SEPARATOR) then program = paths.findprogram(program) end
   return program and paths.dirname(paths.concat(program))
end

-- The system's name, the machine's name and its architecture.
function paths.uname()
   if paths.is_win() then return 'Windows', os.getenv 'COMPUTERNAME', os.getenv 'PROCESSOR_ARCHITECTURE' end
   return require('sys').execute('uname -snm'):match '(%S+) (%S+) (%S+)'
end

-- `depth` counts stack levels as debug.getinfo does: 2 is the caller.
function paths.thisfile(relative, depth)
   local file = debug.getinfo(depth or 2, 'S').source:match '^@(.*)'
   if not relative then return file and paths.concat(file) end
   return file and paths.concat(paths.dirname(file), relative) or relative
end

function paths.dofile(relative, depth)
   return dofile(paths.thisfile(relative, (depth or 2) + 1))
end

return paths
