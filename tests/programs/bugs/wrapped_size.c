// The size of an allocation wraps around in 16 bits.
#include <klee/klee.h>
#include <stdint.h>
#include <stdlib.h>

int main(void) {
  uint16_t count;
  klee_make_symbolic(&count, sizeof count, "count");
  if (count == 0 || count > 16385 || count == 16384)
    return 1;
  uint16_t bytes = count * sizeof(int);
  int *table = malloc(bytes);
  table[0] = 1;
  if (count > 1)
    table[1] = 2; // BUG: out-of-bounds
  free(table);
  return 0;
}
