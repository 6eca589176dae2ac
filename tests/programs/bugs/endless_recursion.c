// Counting down by two steps over zero.
#include <klee/klee.h>

static int halve(long n) { return n == 0 ? 0 : 1 + halve(n - 2); } // BUG: stack-overflow

int main(void) {
  char odd;
  klee_make_symbolic(&odd, 1, "odd");
  if (odd == 'y')
    return halve(11);
  return halve(20000) == 10000;
}
