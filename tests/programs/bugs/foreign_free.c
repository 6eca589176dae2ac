// Memory that malloc never gave is freed.
#include <klee/klee.h>
#include <stdlib.h>

static char shared[16];

int main(void) {
  char source, local[16], *name = malloc(16), *owned = name;
  klee_make_symbolic(&source, 1, "source");
  if (source == 's') {
    name = local;
    free(name); // BUG: invalid-free
  }
  if (source == 'g') {
    name = shared;
    name = realloc(name, 32); // BUG: invalid-free
  }
  free(owned);
  return 0;
}
