-- whenLoaded(name, action): calls `action` once another package has loaded, whether it comes before or after cltorch.

local actions = require('cltorch.searcher').actions

return function(name, action)
   actions[name] = actions[name] or {}
   table.insert(actions[name], action)
   if type(package.loaded[name]) == 'table' then action(package.loaded[name]) end
end
