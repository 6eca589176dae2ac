// A free at a symbolic index, and then one of everything.
#include <klee/klee.h>
#include <stdlib.h>

int main(void) {
  void *blocks[4] = {malloc(1), malloc(2), malloc(3), malloc(4)};
  unsigned char victim;
  klee_make_symbolic(&victim, 1, "victim");
  if (victim < 4) {
    free(blocks[victim]);
    if (victim != 2)
      blocks[victim] = NULL;
  }
  for (int i = 0; i < 4; i++)
    free(blocks[i]); // BUG: double-free
  return 0;
}
