// An index is checked on one side only, and the table is a global behind a pointer.
// numbers: any
#include <klee/klee.h>

static int before[4] = {1}, table[4] = {2}, after[4] = {3};

static int get(const int *values, int index) {
  if (index > 3)
    return before[0] + after[0];
  return values[index]; // BUG: out-of-bounds
}

int main(void) {
  int index;
  klee_make_symbolic(&index, sizeof index, "index");
  return get(table, index);
}
