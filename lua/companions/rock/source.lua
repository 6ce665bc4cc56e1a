-- Turns what the user named into a folder of sources and, if it has one, a rockspec.

local path = require 'pl.path'
local rockspec = require 'companions.rock.rockspec'
local shell = require 'companions.rock.shell'

local source = {}

---@class Checkout
---@field folder string where the build runs
---@field name string the rock's name
---@field spec table? the rockspec's fields

local function clone(url, revision, scratch)
   -- GitHub no longer serves the git protocol, which most rockspecs of Torch's time name.
   url = url:gsub('^git%+', ''):gsub('^git://github%.com/', 'https://github.com/')
   local name = url:gsub('/+$', ''):gsub('%.git$', ''):match '[^/:]*$'
   local parent = scratch()
   local folder = path.join(parent, name:find '%w' and name or 'rock')
   local branch = revision and '--branch=' .. revision or '--quiet'
   shell.run(parent, {'git', 'clone', '--depth=1', branch, '--', url, folder})
   return folder
end

-- Whether the files that a build names are under this folder.
local function holdsSources(folder, build)
   if build.cmake then return true end
   if build.type == 'cmake' or build.type == 'command' then return path.isfile(path.join(folder, 'CMakeLists.txt')) end
   local _, file = next(build.modules or build.install and build.install.lua or {})
   while type(file) == 'table' do file = file.sources or file[1] end
   return not file or path.isfile(path.join(folder, file))
end

-- The nearest folder above a rockspec that holds its sources.
local function sourcesAbove(file, spec)
   local folder = file
   for _ = 1, 3 do
      folder = path.dirname(folder)
      if holdsSources(folder, spec.build) then return folder end
   end
end

local function ofFolder(folder)
   local file = rockspec.find(folder)
   if not file then return {folder = folder, name = path.basename(folder)} end
   local spec = rockspec.read(file)
   local root = holdsSources(folder, spec.build) and folder or sourcesAbove(file, spec) or folder
   return {folder = root, name = spec.package, spec = spec}
end

--- The checkout of the git repository that a rockspec names, or nothing if it names none.
---@param spec table
---@param scratch fun(): string makes a temporary folder
---@return Checkout?
function source.ofRemoteSources(spec, scratch)
   local origin = spec.source or {}
   if not tostring(origin.url):find '^git' and not tostring(origin.url):find '%.git$' then return nil end
   return {folder = clone(origin.url, origin.tag or origin.branch, scratch), name = spec.package, spec = spec}
end

local function ofRockspecFile(file, scratch)
   local spec = rockspec.read(file)
   local folder = sourcesAbove(file, spec)
   if folder then return {folder = folder, name = spec.package, spec = spec} end
   return source.ofRemoteSources(spec, scratch)
      or error('its sources are neither beside it nor in a git repository', 0)
end

local function ofRockspecUrl(url, scratch)
   local repository, revision, file = url:match '^https?://raw%.github%a*%.com/([^/]+/[^/]+)/([^/]+)/(.*)$'
   if not repository then
      repository, revision, file = url:match '^https?://github%.com/([^/]+/[^/]+)/%a+/([^/]+)/(.*)$'
   end
   if not repository then error('only a rockspec on GitHub can be named by its URL; download this one first', 0) end
   -- Many a `master` has been renamed since its README was written.
   local folder = clone('https://github.com/' .. repository, revision ~= 'master' and revision or nil, scratch)
   local spec = rockspec.read(path.join(folder, file))
   local origin = spec.source or {}
   local wanted = origin.tag or origin.branch or revision
   local isThisClone = wanted == revision and tostring(origin.url):lower():find(repository:lower(), 1, true)
   return not isThisClone and source.ofRemoteSources(spec, scratch)
      or {folder = folder, name = spec.package, spec = spec}
end

--- Whether a folder says that it is a rock, unlike a program's folder that only shares a rock's name.
---@param folder string
---@return boolean
function source.isRock(folder)
   return path.isdir(folder) and (path.isfile(path.join(folder, 'CMakeLists.txt')) or rockspec.find(folder) ~= nil)
end

--- A known rock's checkout.
---@param name string
---@param rock table its entry in known.lua
---@param scratch fun(): string makes a temporary folder
---@return Checkout
function source.ofKnown(name, rock, scratch)
   local checkout = ofFolder(clone('https://github.com/' .. rock.repository, rock.revision, scratch))
   checkout.name = name
   return checkout
end

--- The checkout for a folder, a rockspec's path or URL, or a git URL.
---@param word string
---@param scratch fun(): string makes a temporary folder
---@return Checkout
function source.of(word, scratch)
   if path.isdir(word) then return ofFolder(path.normpath(path.abspath(word))) end
   if path.isfile(word) then return ofRockspecFile(path.abspath(word), scratch) end
   if not word:find ':' then error("it is not a folder, a rockspec, a git URL or a rock's name", 0) end
   if word:find '%.rockspec$' then return ofRockspecUrl(word, scratch) end
   local url, revision = word:match '^([^#]*)#?(.*)$'
   return ofFolder(clone(url, revision ~= '' and revision or nil, scratch))
end

return source
