// The program: the stock command line, after the engine's own words, with the guest API as the module `_anabranch`.
#include "interpreter.h"
#include "lauxlib.h"
#include "lualib.h"
#include <stdlib.h>
#include <string.h>

static void push_text(lua_State *L, const char *label, enum anabranch_text kind, size_t most) {
  size_t length;
  void *text = anabranch_make_text(label, kind, most, &length);
  if (kind == ANABRANCH_UNICODE) {
    lua_pushliteral(L, "");
    for (size_t at = 0; at < length; at++) {
      lua_pushfstring(L, "%U", (long)((uint32_t *)text)[at]);
      lua_concat(L, 2);
    }
  } else {
    lua_pushlstring(L, text, length);
  }
  free(text);
}

static int make(lua_State *L) {
  static const char *const kinds[] = {"bytes", "str", "argument", "unicode", "int", "bool", "float", "choice", NULL};
  int kind = luaL_checkoption(L, 1, NULL, kinds);
  const char *label = luaL_checkstring(L, 2);
  lua_Integer most = luaL_checkinteger(L, 3);
  if (most < 0 || most > 1 << 17)
    return luaL_error(L, "the greatest length must be from 0 to 131072, and is %I", most);
  if (kind <= ANABRANCH_UNICODE)
    push_text(L, label, kind, most);
  else if (*kinds[kind] == 'i')
    lua_pushinteger(L, anabranch_make_int(label));
  else if (*kinds[kind] == 'c')
    lua_pushinteger(L, anabranch_make_choice(label, most));
  else if (*kinds[kind] == 'b')
    lua_pushboolean(L, anabranch_make_bool(label));
  else
    lua_pushnumber(L, anabranch_make_float(label));
  return 1;
}

static int assume(lua_State *L) { return __anabranch_assume(lua_toboolean(L, 1)), 0; }

static uint64_t bits_of(lua_State *L) {
  uint64_t bits = lua_tointeger(L, 1);
  lua_Number number = lua_tonumber(L, 1);
  if (!lua_isinteger(L, 1))
    memcpy(&bits, &number, sizeof bits);
  return bits;
}

static int is_symbolic(lua_State *L) {
  size_t size = 0;
  int found = lua_type(L, 1) == LUA_TNUMBER && __anabranch_is_symbolic(bits_of(L));
  for (const char *at = lua_type(L, 1) == LUA_TSTRING ? lua_tolstring(L, 1, &size) : ""; size; at++, size--)
    found |= __anabranch_is_symbolic(*at);
  return lua_pushboolean(L, found), 1;
}

static int concretize(lua_State *L) {
  lua_settop(L, 1);
  if (lua_isinteger(L, 1)) {
    lua_pushinteger(L, __anabranch_concretize(bits_of(L)));
  } else if (lua_type(L, 1) == LUA_TNUMBER) {
    lua_Number number;
    lua_pushnumber(L, *(lua_Number *)memcpy(&number, &(uint64_t){__anabranch_concretize(bits_of(L))}, sizeof number));
  } else if (lua_type(L, 1) == LUA_TSTRING) {
    size_t size;
    luaL_Buffer copy;
    luaL_buffinit(L, &copy);
    for (const char *at = lua_tolstring(L, 1, &size); size; at++, size--)
      luaL_addchar(&copy, __anabranch_concretize(*at));
    luaL_pushresult(&copy);
  }
  return 1;
}

static int upper_bound(lua_State *L) {
  return lua_pushinteger(L, __anabranch_upper_bound(luaL_checkinteger(L, 1) ^ INT64_MIN) ^ INT64_MIN), 1;
}

extern int anabranch_line_of_division;

static int line_of_division(lua_State *L) { return lua_pushinteger(L, anabranch_line_of_division), 1; }
static int result(lua_State *L) { return __anabranch_result(luaL_checkstring(L, 1), lua_rawlen(L, 1)), 0; }
static int trace(lua_State *L) { return anabranch_traces = lua_toboolean(L, 1), 0; }
static int conclude(lua_State *L) { return __anabranch_conclude(luaL_checkinteger(L, 1)), 0; }
static int mark(lua_State *L) { return anabranch_mark(luaL_checkstring(L, 1)), 0; }
static int announce(lua_State *L) { return __anabranch_announce(luaL_checkstring(L, 1)), 0; }
static int leave_out(lua_State *L) { return __anabranch_leave_out(luaL_checkstring(L, 1)), 0; }
static int refuse(lua_State *L) { __anabranch_refuse(luaL_checkstring(L, 1)); }

static int open_module(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"make", make},         {"assume", assume},       {"is_symbolic", is_symbolic}, {"concretize", concretize},
      {"trace", trace},       {"conclude", conclude},   {"upper_bound", upper_bound}, {"result", result},
      {"announce", announce}, {"leave_out", leave_out}, {"refuse", refuse},           {"line_of_division", line_of_division},
      {"mark", mark},         {NULL, NULL},
  };
  luaL_newlib(L, functions);
  lua_pushboolean(L, 1);
  lua_setfield(L, -2, "is_engine");
  return 1;
}

static void open_libraries(lua_State *L) {
  luaL_openlibs(L);
  luaL_requiref(L, "_anabranch", open_module, 0);
  lua_pop(L, 1);
}

#define luaL_openlibs open_libraries
#define main stock_main
#include "lua.c"
#undef main

int main(int count, char **words) {
  anabranch_start(&count, &words);
  return stock_main(count, words);
}
