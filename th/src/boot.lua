-- Compiled into th. Takes the executable's real path and the arguments, and returns the exit status.

local executable = ...
local isWindows = jit.os == 'Windows'

local MULTIARCH = {
   x64 = 'x86_64-linux-gnu', arm64 = 'aarch64-linux-gnu', x86 = 'i386-linux-gnu', arm = 'arm-linux-gnueabihf',
}

-- The templates of a rock tree's Lua modules, and of its C modules.
local function templates(tree)
   local libraries = {}
   local suffix = isWindows and 'dll' or 'so'
   for i, folder in ipairs{'lib', 'lib64', MULTIARCH[jit.arch] and 'lib/' .. MULTIARCH[jit.arch]} do
      libraries[i] = ('%s/%s/lua/5.1/?.%s'):format(tree, folder, suffix)
   end
   return ('%s/share/lua/5.1/?.lua;%s/share/lua/5.1/?/init.lua'):format(tree, tree), table.concat(libraries, ';')
end

-- First comes the tree that holds bin/th, then LUA_PATH or LuaJIT's default, then the user's and the system's rocks.
local ownTree = (isWindows and executable:gsub('\\', '/') or executable):match '^(.*)/[^/]*/[^/]*$' or '.'
local lua, c = templates(ownTree)
package.path, package.cpath = lua .. ';' .. package.path, c .. ';' .. package.cpath
local userTree = (os.getenv 'HOME' or os.getenv 'USERPROFILE' or '.') .. '/.luarocks'
for _, tree in ipairs(isWindows and {userTree} or {userTree, '/usr/local', '/opt/homebrew', '/usr'}) do
   lua, c = templates(tree)
   package.path, package.cpath = package.path .. ';' .. lua, package.cpath .. ';' .. c
end

local init = os.getenv 'LUA_INIT' or ''
if init:find '^@' then dofile(init:sub(2)) else assert(loadstring(init, '=LUA_INIT'))() end

if not package.searchpath('standalone.th', package.path) then
   error(('its Lua files are neither in %s/share/lua/5.1 nor on LUA_PATH'):format(ownTree), 0)
end
require 'cltorch.torch'
return require 'standalone.th'{[0] = executable, select(2, ...)}
