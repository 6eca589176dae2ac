// An allocation of any 32-bit size is fine; its last byte is written, and for size zero there is none.
// numbers: any
#include <klee/klee.h>
#include <stdlib.h>

int main(void) {
  unsigned size;
  klee_make_symbolic(&size, sizeof size, "size");
  if (size > 100000000)
    return 1;
  char *block = malloc(size);
  if (!block)
    return 2;
  block[(long)size - 1] = 1; // BUG: out-of-bounds
  free(block);
  return 0;
}
