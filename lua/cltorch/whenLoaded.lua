-- whenLoaded(name, action): calls `action` once another package has loaded, whether it comes before or after cltorch.

local actions, searching = {}, false

local function findLoader(name)
   for _, searcher in ipairs(package.loaders) do
      local load = searcher(name)
      if type(load) == 'function' then return load end
   end
end

table.insert(package.loaders, 1, function(name)
   -- The search comes back here, also by way of LuaRocks' searcher, which calls all the others.
   if searching or not actions[name] then return nil end
   searching = true
   local searched, load = pcall(findLoader, name)
   searching = false
   if not searched then error(load, 0) end
   return load and function(...)
      local loaded = load(...)
      actions[name](loaded)
      return loaded
   end
end)

return function(name, action)
   actions[name] = action
   if type(package.loaded[name]) == 'table' then action(package.loaded[name]) end
end
