// The name of the file is symbolic too, and a failure to open it goes unchecked.
// flags: --sym-arg 1 --sym-files 1 2
#include <stdio.h>

int main(int argc, char **argv) {
  if (argv[argc - 1][0] < 'A')
    return 2;
  FILE *file = fopen(argv[1], "r");
  return fgetc(file) == 'x'; // BUG: null-dereference
}
