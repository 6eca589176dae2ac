// No solver gets through this hash. Fixing its argument, and no more, leaves the other side of the comparison free.
// flags: --max-conflicts 50
// complete: no
#include <anabranch.h>
#include <stdint.h>
#include <stdlib.h>

int main(void) {
  uint64_t seed, claimed;
  anabranch_symbolic(seed);
  anabranch_symbolic(claimed);
  uint64_t hash = seed;
  for (int round = 0; round < 600; round++)
    hash = (hash ^ hash >> 31) * (hash + 0x2545f4914f6cdd1du);
  if (hash + 1 == claimed)
    abort(); // BUG: abort
  return 0;
}
