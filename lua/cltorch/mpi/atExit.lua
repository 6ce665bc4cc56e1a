-- atExit(name) calls the function that module `name` returns as the process exits, with the exit status.
--
-- Only the C library knows whether a program has failed, and by then the program's Lua state is closed. So the module
-- is loaded in a state of its own, which is never closed, and which has no Torch.

local ffi = require 'ffi'

ffi.cdef [[
   struct lua_State *luaL_newstate(void);
   void luaL_openlibs(struct lua_State *state);
   int luaL_loadstring(struct lua_State *state, const char *code);
   int lua_pcall(struct lua_State *state, int arguments, int results, int handler);
   const char *lua_tolstring(struct lua_State *state, int index, size_t *length);
]]

local REGISTER = [=[
   package.path = %q
   local ffi, action = require 'ffi', require %q
   ffi.cdef [[
      int getpid(void);
      int on_exit(void (*handler)(int status, void *argument), void *argument);
      int __cxa_atexit(void (*handler)(void *argument), void *argument, void *owner);
   ]]
   local process = ffi.C.getpid()
   local function handler(status)
      -- A child of fork inherits the handler.
      if ffi.C.getpid() ~= process then return end
      local done, problem = pcall(action, status)
      if not done then io.stderr:write(problem, '\n') end
   end
   -- Only glibc gives the status. Elsewhere every exit counts as a success.
   if not pcall(function() ffi.C.on_exit(handler, nil) end) then
      ffi.C.__cxa_atexit(function() handler(0) end, nil, nil)
   end
]=]

-- A loader other than package.path may have found this package.
local folder = debug.getinfo(1, 'S').source:match '^@(.*)cltorch.mpi.atExit%.lua$'

return function(name)
   local C, code = ffi.C, REGISTER:format(folder and folder .. '?.lua' or package.path, name)
   local state = C.luaL_newstate()
   if state == nil then error('cltorch.mpi: there is no memory for a Lua state', 0) end
   C.luaL_openlibs(state)
   if C.luaL_loadstring(state, code) ~= 0 or C.lua_pcall(state, 0, 0, 0) ~= 0 then
      error(ffi.string(C.lua_tolstring(state, -1, nil)), 0)
   end
end
