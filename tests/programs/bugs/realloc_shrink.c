// After a shrink to a symbolic size, the old end is gone and the rest is kept.
#include <assert.h>
#include <klee/klee.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
  unsigned char size;
  klee_make_symbolic(&size, 1, "size");
  klee_assume((size >= 15) & (size <= 200));
  char *text = realloc(strdup("0123456789abcdef"), size);
  assert(text[14] == 'e');
  char last = text[15]; // BUG: out-of-bounds
  free(text);
  return last;
}
