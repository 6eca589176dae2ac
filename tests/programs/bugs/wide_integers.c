// The carry between the halves of 128 bits.
#include <klee/klee.h>
#include <stdint.h>
#include <stdlib.h>

int main(void) {
  uint64_t factor;
  __int128 total;
  klee_make_symbolic(&factor, sizeof factor, "factor");
  klee_make_symbolic(&total, sizeof total, "total");
  unsigned __int128 product = (unsigned __int128)factor * 1000003;
  if (product >> 64 == 77 && (uint16_t)product == 0xbeef)
    abort(); // BUG: abort
  return total + 1 > 0; // BUG: signed-overflow
}
