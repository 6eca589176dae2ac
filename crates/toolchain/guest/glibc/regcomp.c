// musl's regcomp, compiled with glibc's layout of `regex_t` and `regmatch_t`.
#include "libc/include/regex.h"

#define regcomp __plain_regcomp
#include "../regex/regcomp.c"
#undef regcomp

// Where the bracket expression that begins at `at` ends, or else the pattern.
static const char *end_of_bracket(const char *at) {
  for (at += 1 + (at[1] == '^'), at += *at == ']'; *at && *at != ']'; at++) {
    const char *close = *at == '[' && at[1] && strchr(":.=", at[1]) ? strchr(at + 2, ']') : 0;
    at = close ? close : at;
  }
  return at - !*at;
}

// glibc lets no anchor of an extended pattern be repeated.
int regcomp(regex_t *compiled, const char *pattern, int flags) {
  for (const char *at = pattern; flags & REG_EXTENDED && *at; at++)
    if (*at == '\\' && at[1])
      at++;
    else if (*at == '[')
      at = end_of_bracket(at);
    else if ((*at == '^' || *at == '$') && at[1] && strchr("*+?{", at[1]))
      return REG_BADRPT;
  return __plain_regcomp(compiled, pattern, flags);
}
