// The portable test for a signed product's overflow is exact.
#include <anabranch.h>
#include <limits.h>

static int overflows(long a, long b) {
  if (a > 0)
    return b > 0 ? a > LONG_MAX / b : b < LONG_MIN / a;
  return b > 0 ? a < LONG_MIN / b : a != 0 && b < LONG_MAX / a;
}

int main(void) {
  long a, b, product;
  anabranch_symbolic(a);
  anabranch_symbolic(b);
  anabranch_assert(overflows(a, b) == __builtin_mul_overflow(a, b, &product));
}
