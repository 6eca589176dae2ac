// Symbolic offsets into a megabyte.
#include <assert.h>
#include <klee/klee.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
  unsigned write, read;
  klee_make_symbolic(&write, sizeof write, "write");
  klee_make_symbolic(&read, sizeof read, "read");
  char *image = malloc(1 << 20);
  memset(image, 7, 1 << 20);
  image[write % (1 << 20)] = 9;
  image[500000] = 8;
  assert(image[read >> 12] != 9 || read < 0xf0000000); // BUG: assertion
  return image[123456];
}
