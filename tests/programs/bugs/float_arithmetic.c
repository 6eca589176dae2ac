// Products and quotients of doubles and long doubles.
#include <assert.h>
#include <klee/klee.h>

int main(void) {
  unsigned char cents;
  double celsius;
  klee_make_symbolic(&cents, 1, "cents");
  klee_make_symbolic(&celsius, sizeof celsius, "celsius");
  assert((int)(cents / 100.0 * 100.0) == cents); // BUG: assertion
  assert(cents * 0.25L + 1 != 51.0L); // BUG: assertion
  assert(celsius * 1.8 + 32 != 212); // BUG: assertion
  return 0;
}
