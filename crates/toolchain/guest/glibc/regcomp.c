// musl's regcomp, compiled with glibc's layout of `regex_t` and `regmatch_t`.
#include "hooks.h"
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

// Whether a branch of nothing but anchors starts here, before one that may match nothing. musl then tries only the first.
static int hides_next_branch(const char *at) {
  size_t anchors = strspn(at, "^$");
  if (!anchors || at[anchors] != '|') return 0;
  const char *next = at + anchors + 1, *end = next + strcspn(next, "|)");
  return next + strspn(next, "^$") == end || end[-1] == '*' || end[-1] == '?';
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
    else if ((at == pattern || at[-1] == '(' || at[-1] == '|') && hides_next_branch(at))
      __anabranch_unsupported("a regular expression with several branches that match nothing");
  return __plain_regcomp(compiled, pattern, flags);
}
