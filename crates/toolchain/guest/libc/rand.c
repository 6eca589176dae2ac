// As in glibc, rand is random under another name.
#include "hooks.h"
#include <stdlib.h>

REPLACEABLE void srand(unsigned seed) { srandom(seed); }
REPLACEABLE int rand(void) { return random(); }

// Three steps of a linear congruential generator, which give 11, 10 and 10 bits.
REPLACEABLE int rand_r(unsigned *seed) {
  int result = 0;
  for (int step = 0; step < 3; step++) {
    *seed = *seed * 1103515245 + 12345;
    result = result << 10 ^ (*seed >> 16) % (step ? 1024 : 2048);
  }
  return result;
}
