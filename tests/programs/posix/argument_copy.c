// An argument is copied into a buffer that is one byte short.
// flags: --sym-arg 2 --sym-arg 4
#include <string.h>

int main(int argc, char **argv) {
  char name[4];
  if (argc != 3 || strcmp(argv[1], "-n") != 0)
    return 2;
  strcpy(name, argv[2]); // BUG: out-of-bounds
  return name[0] == 'x';
}
