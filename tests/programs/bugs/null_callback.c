// A table of handlers has a hole.
// replay: no
#include <klee/klee.h>

static int twice(int x) { return 2 * x; }

int main(void) {
  static int (*const handlers[4])(int) = {twice, twice, 0, twice};
  unsigned char which;
  klee_make_symbolic(&which, 1, "which");
  return handlers[which & 3](4); // BUG: invalid-call
}
