// Not a number, below, above, and the two zeros.
// paths: 5
#include <klee/klee.h>

int main(void) {
  float x;
  klee_make_symbolic(&x, sizeof x, "x");
  if (x != x)
    return 0;
  if (x < 0)
    return 1;
  if (x > 0)
    return 2;
  if (1 / x < 0)
    return 3;
  return 4;
}
