// A parser bounds its recursion by the distance between two locals.
// replay: no
// flags: --confirm off
#include <assert.h>
#include <stdint.h>

static uintptr_t top;

static int descend(int levels) {
  char here;
  if (top - (uintptr_t)&here > 1 << 20)
    return -1;
  return levels ? descend(levels - 1) : 0;
}

int main(void) {
  char here;
  top = (uintptr_t)&here;
  assert(descend(20) == 0 && descend(1 << 30) == -1);
}
