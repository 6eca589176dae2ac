// A range of one value makes no input.
// paths: 2
#include <klee/klee.h>

int main(void) {
  int fixed = klee_range(4, 5, "fixed");
  klee_assert(!klee_is_symbolic(fixed));
  if (klee_int("x") > fixed)
    return 1;
}
