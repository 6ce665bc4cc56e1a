-- cltorch's one entry in package.loaders. It looks for a module in this order:
--
--   1. package.preload;
--   2. on the standalone host, the CUDA alias and lua/standalone, as what is left of a Torch7 cannot run here;
--   3. Lua's and LuaRocks' own searchers;
--   4. lua/companions, so that a companion steps in only where the real rock is absent;
--   5. the folder `leftout`, where cltorch-rock notes the native libraries that it could not build;
--   6. on the standalone host, ./NAME/init.lua, which some installations of Torch7 had on their path.

local searcher = {
   standalone = false, -- set by cltorch.torch
   bringsAlias = false, -- set in a thread whose program has loaded the CUDA alias
   -- By module name, the functions to call once it has loaded: see cltorch.whenLoaded. Those for clnn may be added
   -- while it is loading, as it loads cltorch.
   actions = {clnn = {}},
}

local NEEDS_ALIAS = {cutorch = true, cunn = true, cudnn = true}
-- cltorch-rock needs some of these itself.
local HOST_ROCKS = {pl = 'penlight', lfs = 'luafilesystem', cjson = 'lua-cjson'}

local busy = {}

-- The loader that Lua's other searchers give. They include LuaRocks', which comes back here.
function searcher.findElsewhere(name)
   busy[name] = true
   local searched, load = pcall(function()
      for _, search in ipairs(package.loaders) do
         local found = search(name)
         if type(found) == 'function' then return found end
      end
   end)
   busy[name] = nil
   if not searched then error(load, 0) end
   return load
end

local function findIn(folder, name)
   local file = package.searchpath(folder .. '.' .. name, package.path)
   return file and assert(loadfile(file))
end

local function findFolder(name)
   local file = searcher.standalone and package.searchpath(name, './?/init.lua')
   return file and assert(loadfile(file))
end

local function loadWithAlias(name)
   package.loaded[name] = nil -- `require` has marked it as loading, and the alias would take that for the real rock
   require 'cltorch.cuda'
   return require(name)
end

local function find(name)
   return package.preload[name] or searcher.standalone and findIn('standalone', name)
      or searcher.findElsewhere(name) or findIn('companions', name) or findIn('leftout', name) or findFolder(name)
end

local function advice(name)
   local root = name:match '^[^./]*'
   if root:find '^cltorch' or root == 'clnn' then return 'It is a part of cltorch: run its scripts/install.' end
   local known = findIn('companions', 'rock.known')
   local rock = known and known().suggest(name)
   local hasRoot = root ~= name and (type(package.loaded[root]) == 'table' or package.searchpath(root, package.path))
   if hasRoot and (not rock or rock == known().suggest(root)) then
      return ("The package '%s' is there, and has no such part."):format(root)
   end
   if HOST_ROCKS[root] then return 'Install it with: luarocks --lua-version 5.1 install ' .. HOST_ROCKS[root] end
   if rock then return 'Install it with: cltorch-rock ' .. rock end
   if root == 'fb' or root == 'fbcunn' then
      return "It is a part of Facebook's C++ and CUDA libraries for Torch7, and cannot run without it."
   end
   if name:find '^lib%w' then
      return 'If it is the C or CUDA part of a rock, and is written against Torch7, it cannot run without Torch7.'
   end
   return 'Run the program from its own folder. If the module is in a rock, give its repository to cltorch-rock.'
end

local function withActions(load, actions)
   return function(name)
      local module = load(name)
      if module == nil then module = type(package.loaded[name]) == 'table' and package.loaded[name] or true end
      for _, action in ipairs(actions) do action(module) end
      return module
   end
end

table.insert(package.loaders, 1, function(name)
   if busy[name] then return nil end
   local bringsAlias = searcher.standalone or searcher.bringsAlias
   if bringsAlias and NEEDS_ALIAS[name] and not (package.loaded['cltorch.cuda'] or package.preload[name]) then
      return loadWithAlias
   end
   local load = find(name)
   if load then return searcher.actions[name] and withActions(load, searcher.actions[name]) or load end

   -- An error spares the user the list of search paths. Code that only asks the searchers gets none.
   local caller = debug.getinfo(2, 'fS')
   if searcher.standalone and caller and caller.what == 'C' and caller.func ~= pcall then
      error(("module '%s' not found\n%s"):format(name, advice(name)), 0)
   end
   if not NEEDS_ALIAS[name] then return nil end
   return '\n\tto run a CUDA script on OpenCL, load the alias first: th -l cltorch.cuda SCRIPT'
end)

return searcher
