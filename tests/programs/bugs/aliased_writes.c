// Two writes at symbolic indices meet, and a read at a third sees it.
#include <assert.h>
#include <klee/klee.h>

int main(void) {
  static short table[1000];
  unsigned short i, j, k;
  klee_make_symbolic(&i, sizeof i, "i");
  klee_make_symbolic(&j, sizeof j, "j");
  klee_make_symbolic(&k, sizeof k, "k");
  if (i >= 1000 || j >= 500 || k >= 1000)
    return 9;
  table[i] += 3;
  table[2 * j + 1] += 4;
  assert(table[k] != 7 || k < 900); // BUG: assertion
  return table[k];
}
