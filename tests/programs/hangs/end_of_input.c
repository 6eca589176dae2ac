// The end of the input is taken for a character. The loop calls, allocates and prints.
// flags: --sym-stdin 2
#include <stdio.h>
#include <stdlib.h>

static void skip(void) { free(malloc(8)); }

int main(void) {
  while (getchar() != '\n') // BUG: hang
    skip();
  return 0;
}
