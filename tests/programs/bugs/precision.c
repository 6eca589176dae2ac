// A float cannot hold every int, a double can, and a long double holds every long.
#include <assert.h>
#include <klee/klee.h>
#include <math.h>

int main(void) {
  int small;
  long large;
  double value;
  klee_make_symbolic(&small, sizeof small, "small");
  klee_make_symbolic(&large, sizeof large, "large");
  klee_make_symbolic(&value, sizeof value, "value");
  assert((int)(double)small == small);
  assert((long)(long double)large == large);
  assert((long)(float)small == small); // BUG: assertion
  if (value == 0.0)
    assert(!signbit(value)); // BUG: assertion
  return isnan(value) ? 2 : fabs(value) > 1.0 && floor(value) == value;
}
