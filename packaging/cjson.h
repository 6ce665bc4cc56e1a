/* Lua CJSON defines a luaL_setfuncs of its own for Lua 5.1, but LuaJIT has one. This gives CJSON's another name. */

#include <lauxlib.h>

#define luaL_setfuncs cjson_setfuncs
