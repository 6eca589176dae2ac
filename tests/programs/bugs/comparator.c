// A comparator that subtracts overflows inside qsort's callback.
// numbers: any
#include <klee/klee.h>
#include <stdlib.h>

static int compare(const void *a, const void *b) {
  return *(const int *)a - *(const int *)b; // BUG: signed-overflow
}

int main(void) {
  int values[2];
  klee_make_symbolic(values, sizeof values, "values");
  klee_assume(values[0] > 2000000000);
  klee_assume((values[1] < -2000000000) | (values[1] > 0));
  qsort(values, 2, sizeof *values, compare);
  return values[0] > values[1];
}
