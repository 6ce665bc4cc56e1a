-- Gives th's `require`, for which './name', '../name' and 'name.lua' are files. The first two are relative to the
-- calling file. As in Torch7, such a file runs each time that it is required.

local function callersFolder()
   local level, caller = 3, debug.getinfo(3, 'S')
   while caller and caller.what == 'C' do -- pcall
      level = level + 1
      caller = debug.getinfo(level, 'S')
   end
   local file = caller and caller.source:match '^@(.*)'
   return file and paths.dirname(file) or '.'
end

return function(plainRequire)
   return function(name)
      if type(name) ~= 'string' then return plainRequire(name) end
      if name:find '^%.%.?[/\\]' then
         -- `return require './name'` leaves no trace of its file, so the current folder is tried as well.
         local folder = callersFolder()
         for _, start in ipairs{paths.concat(folder, name), name} do
            for _, file in ipairs{start .. '.lua', start .. '/init.lua', start:match '.*%.lua$'} do
               if paths.filep(file) then return dofile(file) end
            end
         end
         error(("module '%s' not found\nThere is no such Lua file in %s."):format(name, paths.concat(folder)), 0)
      end
      if name:find '%.lua$' and paths.filep(name) then return dofile(name) end
      return plainRequire(name)
   end
end
