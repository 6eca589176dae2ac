// The report of each instruction.
#define LUA_CORE
#include "ldebug.h"
#include "lopcodes.h"
#include "lstate.h"

// It depends on the code alone, since a module that is loaded after a fork has another address on each path.
static uint64_t identity(const Proto *function) {
  uint64_t digest = anabranch_digest(function->linedefined, function->code, function->sizecode * sizeof(Instruction));
  return anabranch_digest(digest, function->source ? getstr(function->source) : "",
                          function->source ? tsslen(function->source) : 0) | 1;
}

// The instruction that prepares `...` has no line, and the `return` at the end is as a rule not reached.
static int has_line(const Proto *function, int pc) {
  return GET_OPCODE(function->code[pc]) != OP_VARARGPREP && pc != function->sizecode - 1;
}

static void declare_lines(const Proto *function, const char *file) {
  for (int pc = 0; pc < function->sizecode; pc++)
    if (has_line(function, pc))
      __anabranch_declare_line(file, luaG_getfuncline(function, pc));
  for (int index = 0; index < function->sizep; index++)
    declare_lines(function->p[index], file);
}

// Lua blames a division by zero on the last line that could fail in another way, so the driver asks for this one.
int anabranch_line_of_division;

void anabranch_report(lua_State *L, Proto *function, int pc) {
  OpCode opcode = GET_OPCODE(function->code[pc]);
  if (opcode == OP_IDIV || opcode == OP_IDIVK || opcode == OP_MOD || opcode == OP_MODK)
    anabranch_line_of_division = luaG_getfuncline(function, pc);
  if (!function->identity)
    function->identity = identity(function);
  if (!__anabranch_step(function->identity + 2 * pc, opcode, L->ci->func - L->stack))
    return;
  const char *source = function->source ? getstr(function->source) : "";
  if (*source != '@' || !function->lineinfo || !anabranch_is_under_test(source + 1))
    return;
  if (pc == 0 && function->linedefined == 0)
    declare_lines(function, source + 1);
  if (has_line(function, pc))
    __anabranch_locate(source + 1, luaG_getfuncline(function, pc));
}
