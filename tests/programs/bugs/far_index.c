// An index of 32 bits is checked on one side only, behind a pointer.
// numbers: any
#include <klee/klee.h>
#include <stdlib.h>

static long get(const long *table, int index) {
  if (index >= 16)
    return 0;
  return table[index]; // BUG: out-of-bounds
}

int main(void) {
  int index;
  klee_make_symbolic(&index, sizeof index, "index");
  long *table = calloc(16, sizeof *table);
  return (int)get(table, index);
}
