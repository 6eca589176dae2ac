// An option's value is taken without a look at argc.
// flags: --sym-args 0 2 2
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++)
    if (strcmp(argv[i], "-o") == 0 && argv[++i][0] != '-') // BUG: null-dereference
      printf("output to %s\n", argv[i]);
  return 0;
}
