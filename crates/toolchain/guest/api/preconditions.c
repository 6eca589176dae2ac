// The preconditions of libc++. See cxx/config/__assertion_handler.
#include "hooks.h"

// The words that matter come after a place and a condition, and before a line's end.
void __anabranch_broken_precondition(const char *text) {
  static const char mark[] = " failed: ";
  char words[200];
  const char *start = text;
  size_t length = 0;
  for (size_t matched = 0; *text && mark[matched]; text++) {
    matched = *text == mark[matched] ? matched + 1 : *text == *mark;
    start = mark[matched] ? start : text + 1;
  }
  for (; start[length] && start[length] != '\n' && length + 1 < sizeof words; length++)
    words[length] = start[length];
  words[length] = 0;
  __anabranch_violation(OUT_OF_BOUNDS, words, 0);
}
