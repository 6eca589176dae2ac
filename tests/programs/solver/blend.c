// Floats that start within bounds stay within larger ones.
#include <anabranch.h>

int main(void) {
  double a, b, share;
  anabranch_symbolic(a);
  anabranch_symbolic(b);
  anabranch_symbolic(share);
  if (!(a >= 0 && a <= 100 && b >= 0 && b <= 100 && share >= 0 && share <= 1))
    return 1;
  double level = a * share + b * (1 - share);
  for (int turn = 0; turn < 4; turn++)
    level = level * share + a / (b + 1);
  anabranch_assert(level >= 0 && level < 1000);
}
