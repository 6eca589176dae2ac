// Two strings are joined in a block with no room for the terminator.
// numbers: any
#include <klee/klee.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
  char first[4] = {0}, second[4] = {0};
  klee_make_symbolic(first, 3, "first");
  klee_make_symbolic(second, 3, "second");
  if (!first[0] || !second[0])
    return 1;
  char *both = malloc(strlen(first) + strlen(second) + (first[0] != '/'));
  strcpy(both, first);
  strcat(both, second); // BUG: out-of-bounds
  free(both);
  return 0;
}
