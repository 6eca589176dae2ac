// Square roots, rounding and conversions of symbolic floats.
#include <assert.h>
#include <klee/klee.h>
#include <math.h>

int main(void) {
  float x;
  double y;
  klee_make_symbolic(&x, sizeof x, "x");
  klee_make_symbolic(&y, sizeof y, "y");
  if (x > 1 && x < 100)
    assert(sqrtf(x) != 7.0f); // BUG: assertion
  else if (y > 0 && y < 1000)
    assert(floor(y + 0.5) == round(y)); // BUG: assertion
  else if (y < 0 && y > -1000)
    return 100 / (int)fmax(y, -3.0); // BUG: division-by-zero
  return 0;
}
