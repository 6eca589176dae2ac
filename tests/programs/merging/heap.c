// The sides allocate different blocks, give one block different sizes, and only one frees another.
#include <anabranch.h>
#include <stdlib.h>
#include <string.h>

static char *block(size_t size) { return memset(malloc(size), 1, size); }

int main(void) {
  unsigned char in[5];
  anabranch_symbolic(in);
  char *either, *kept = block(4), *sized = 0;
  if (in[0] > 9)
    either = block(8);
  else
    either = calloc(3, 1);
  if (in[1] == 'f')
    free(kept);
  for (size_t size = 2; size < 5 && !sized; size++)
    if (in[2] == size || size == 4)
      sized = block(size);
  switch (in[3]) {
  case 0:
    return either[in[4] & 3]; // BUG: out-of-bounds
  case 1:
    return kept[0]; // BUG: use-after-free
  case 2:
    free(kept); // BUG: double-free
    return 0;
  case 3:
    return sized[2]; // BUG: out-of-bounds
  default:
    free(either);
    return sized[1];
  }
}
