// Sizes of zero, sizes that cannot be had, and arrays that come and go in a loop: no bug.
#include <alloca.h>
#include <assert.h>
#include <klee/klee.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
  unsigned char size;
  klee_make_symbolic(&size, 1, "size");
  char *zeros = calloc(size, 2), *scratch = alloca(size + 1);
  if (size > 0)
    assert(zeros[2 * size - 1] == 0);
  scratch[size] = 3;
  for (int round = 1; round < 3000; round++) {
    char page[4096 + round];
    page[round] = 1;
  }
  void *aligned;
  assert(posix_memalign(&aligned, 256, 10) == 0 && (uintptr_t)aligned % 256 == 0);
  char *grown = realloc(NULL, 4);
  strcpy(grown, "abc");
  grown = realloc(grown, 4 + size);
  int result = grown[2] + scratch[size];
  free(grown);
  free(aligned);
  free(zeros);
  return result;
}
