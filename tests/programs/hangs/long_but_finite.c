// A long loop whose registers repeat is no hang while its memory changes.
// paths: 2
#include <klee/klee.h>

static volatile unsigned count;

int main(void) {
  char slow;
  klee_make_symbolic(&slow, 1, "slow");
  while (slow && count < 300000)
    count++;
  return count > 0;
}
