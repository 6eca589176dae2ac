// A block of no bytes is written.
#include <klee/klee.h>
#include <stdlib.h>

int main(void) {
  unsigned char count;
  klee_make_symbolic(&count, 1, "count");
  int *items = malloc(count * sizeof *items);
  items[0] = 1; // BUG: out-of-bounds
  free(items);
  return 0;
}
