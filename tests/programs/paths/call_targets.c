// A call through a symbolic pointer forks once for each different function.
// paths: 3
#include <klee/klee.h>

static int one(void) { return 1; }
static int two(void) { return 2; }
static int three(void) { return 3; }

int main(void) {
  int (*table[])(void) = {one, two, one, three, two, one};
  unsigned char which;
  klee_make_symbolic(&which, 1, "which");
  return table[which % 6]();
}
