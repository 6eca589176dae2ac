// All slots but one are written, and the index is symbolic.
// flags: --check uninitialized
#include <klee/klee.h>

int main(void) {
  int slots[8];
  unsigned char index;
  klee_make_symbolic(&index, 1, "index");
  for (int i = 0; i < 8; i++)
    if (i != 5)
      slots[i] = i;
  if (slots[index % 4] > 2)
    return 1;
  if (slots[index % 8] > 2) // BUG: uninitialized
    return 2;
  return 0;
}
