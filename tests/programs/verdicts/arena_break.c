// The break grows, and what lies past its last page is not memory.
// flags: --sym-stdin 1
#include <stdio.h>
#include <unistd.h>

int main(void) {
  char *arena = sbrk(100), *more = sbrk(8192 - 100);
  more[0] = arena[99] = 1;
  if (getchar() == 'x')
    arena[1 << 20] = 1; // BUG: out-of-bounds
  return sbrk(0) != arena + 8192;
}
