// Tags in the low and the high bits come off again, and 48 bits hold any address.
// flags: --sym-stdin 1
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static long global = 1;

int main(void) {
  long local = 2, *heap = calloc(1, sizeof *heap), *all[] = {&global, &local, heap}, sum = 0;
  uint64_t tag = getchar() & 7;
  for (int i = 0; i < 3; i++) {
    uint64_t word = (uintptr_t)all[i] | tag | tag << 56;
    assert((uintptr_t)all[i] >> 47 == 0 && word >> 56 == tag);
    sum += *(long *)((int64_t)(word << 16) >> 16 & ~7L);
  }
  free(heap);
  return sum;
}
