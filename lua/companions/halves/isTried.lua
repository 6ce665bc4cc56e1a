--- Whether the module that is loading was asked for as in `pcall(require, name)`, by a program that can do without it.
---@param level integer the module's own chunk, counted as for `error` from the caller of this function
---@return boolean
return function(level)
   for depth = level + 2, math.huge do
      local caller = debug.getinfo(depth, 'fS')
      if not caller then return false end
      if caller.func == pcall or caller.func == xpcall then return true end
      local isPartOfRequire = caller.what == 'C' or caller.source:find 'trepl[/\\]%a+%.lua$'
      if not isPartOfRequire then return false end
   end
end
