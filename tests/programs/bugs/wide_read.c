// A read starts inside the object and ends outside it.
#include <klee/klee.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
  unsigned char offset, *packet = malloc(10);
  memset(packet, 1, 10);
  klee_make_symbolic(&offset, 1, "offset");
  uint32_t word = 0;
  if (offset < 10 && offset % 4 == 0)
    word = *(uint32_t *)(packet + offset); // BUG: out-of-bounds
  free(packet);
  return word & 3;
}
