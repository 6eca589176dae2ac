// A freed string is printed, compared and duplicated.
#include <klee/klee.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
  char use, *name = strdup("temporary");
  klee_make_symbolic(&use, 1, "use");
  free(name);
  if (use == 'p')
    printf("<%s>\n", name); // BUG: use-after-free
  if (use == 'c')
    return strcmp(name, "temp") == 0; // BUG: use-after-free
  if (use == 'r')
    name = realloc(name, 20); // BUG: double-free
  return 0;
}
