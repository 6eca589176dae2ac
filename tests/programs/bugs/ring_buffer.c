// The wrap-around test comes one slot too late.
#include <klee/klee.h>

static int slots[5];

int main(void) {
  unsigned char pushes;
  klee_make_symbolic(&pushes, 1, "pushes");
  int *next = slots;
  for (int i = 0; i < pushes % 8; i++) {
    if (next > slots + 5)
      next = slots;
    *next++ = i; // BUG: out-of-bounds
  }
  return slots[1];
}
