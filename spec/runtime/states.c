// Runs a chunk in several Lua states at once, each on a thread of its own. Lua's symbols come from the process.

#include <pthread.h>
#include <stdio.h>

typedef struct lua_State lua_State;
lua_State *luaL_newstate(void);
void luaL_openlibs(lua_State *);
int luaL_loadstring(lua_State *, const char *);
void lua_pushnumber(lua_State *, double);
int lua_pcall(lua_State *, int, int, int);
const char *lua_tolstring(lua_State *, int, size_t *);
void lua_close(lua_State *);

typedef struct {
  pthread_t thread;
  const char *chunk;
  int number, passed;
} Job;

static void *run(void *argument) {
  Job *job = argument;
  lua_State *state = luaL_newstate();
  luaL_openlibs(state);
  if (luaL_loadstring(state, job->chunk) == 0) {
    lua_pushnumber(state, job->number);
    job->passed = lua_pcall(state, 1, 0, 0) == 0;
  }
  if (!job->passed) fprintf(stderr, "state %d: %s\n", job->number, lua_tolstring(state, -1, NULL));
  lua_close(state);
  return NULL;
}

// Each chunk gets its number, from 1. Gives how many ended without an error.
int run_states(int count, const char *chunk) {
  Job jobs[count];
  int passed = 0;
  for (int i = 0; i < count; i++) {
    jobs[i] = (Job){.chunk = chunk, .number = i + 1};
    if (pthread_create(&jobs[i].thread, NULL, run, &jobs[i])) return -1;
  }
  for (int i = 0; i < count; i++) {
    pthread_join(jobs[i].thread, NULL);
    passed += jobs[i].passed;
  }
  return passed;
}
