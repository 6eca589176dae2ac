// One path for each number of steps that Euclid's algorithm takes on numbers below 16: from 0 to 6.
// paths: 7
#include <klee/klee.h>

int main(void) {
  unsigned a, b;
  klee_make_symbolic(&a, sizeof a, "a");
  klee_make_symbolic(&b, sizeof b, "b");
  klee_assume((a < 16) & (b < 16));
  int steps = 0;
  for (; b != 0; steps++) {
    unsigned rest = a % b;
    a = b;
    b = rest;
  }
  return steps;
}
