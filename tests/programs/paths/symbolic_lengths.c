// The size of an allocation and the length of a copy do not fork.
// paths: 2
#include <klee/klee.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
  unsigned char size;
  klee_make_symbolic(&size, 1, "size");
  char *block = calloc(size + 20, 1);
  memset(block, 1, size);
  if (block[10])
    return 1;
  return 0;
}
