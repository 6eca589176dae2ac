// The logistic map leaves the unit interval only if its rate is above 4.
#include <anabranch.h>

int main(void) {
  float x, rate;
  anabranch_symbolic(x);
  anabranch_symbolic(rate);
  if (!(x > 0 && x < 1 && rate > 0 && rate < 4.001f))
    return 1;
  for (int turn = 0; turn < 10; turn++)
    x = rate * x * (1 - x);
  anabranch_assert(x >= 0); // BUG: assertion
}
