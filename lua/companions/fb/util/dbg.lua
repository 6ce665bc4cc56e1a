-- Stands in for fblualib's messages for debugging. Each part of a program has a level, which is 0 until it is set.

local dbg, levels = {}, {}

---@param name string
---@param level integer
function dbg.set(name, level)
   levels[name] = level
end

--- A function that prints its further arguments if its first is at most the level of `name`.
---@param name string
---@return fun(level: integer, ...)
function dbg.new(name)
   return function(level, ...)
      if level <= (levels[name] or 0) then print(name, ...) end
   end
end

return dbg
