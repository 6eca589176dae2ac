// Reads and writes at symbolic indices do not fork.
// paths: 2
#include <klee/klee.h>

int main(void) {
  unsigned char next[8] = {3, 0, 6, 5, 7, 1, 4, 2}, start;
  klee_make_symbolic(&start, 1, "start");
  next[start >> 5] = 0;
  if (next[next[start & 7]] == 6)
    return 1;
  return 0;
}
