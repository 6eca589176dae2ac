// Blocks that are reachable at exit are no leaks: through an inner pointer, a symbolic slot, or a live frame.
// flags: --check leak
#include <klee/klee.h>
#include <stdio.h>
#include <stdlib.h>

static char *inner, *slots[4];

int main(void) {
  unsigned char slot;
  klee_make_symbolic(&slot, 1, "slot");
  inner = (char *)malloc(16) + 8;
  slots[slot % 4] = malloc(slot + 1);
  FILE *open = fopen("/dev/null", "r");
  char *local = malloc(4);
  if (slot == 9)
    exit(open != NULL);
  free(local);
  return 0;
}
