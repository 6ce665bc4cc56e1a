-- Whether a function comes from nn, nngraph, clnn or our companions, as does any that it wraps. A program may replace a
-- method before it loads clnn, and then only the function's source tells.

local override = require 'clnn.override'

local function sourceOf(fn)
   return (debug.getinfo(fn, 'S').source:gsub('^@', ''):gsub('\\', '/'))
end

local function folderOf(name)
   local file = package.searchpath(name, package.path)
   return file and file:gsub('\\', '/'):match '^.*/'
end

local FOLDERS = {sourceOf(override.methods):match '^.*/'}
for _, name in ipairs{
   'clcore.elements', 'standalone.nn.Module', 'standalone.nngraph.gModule', 'companions.tbc', 'nn.Module',
   'nngraph.gmodule',
} do
   FOLDERS[#FOLDERS + 1] = folderOf(name)
end

local function isStock(fn)
   if type(fn) ~= 'function' then return false end
   local source, wrapped = sourceOf(fn), override.replaced[fn]
   for _, folder in ipairs(FOLDERS) do
      if source:sub(1, #folder) == folder then return wrapped == nil or isStock(wrapped) end
   end
   return false
end

return isStock
