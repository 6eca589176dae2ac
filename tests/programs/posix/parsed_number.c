// strtod reads two symbolic bytes.
// flags: --sym-arg 2
#include <stdlib.h>

int main(int argc, char **argv) {
  if (strtod(argv[argc - 1], NULL) == 0.5)
    abort(); // BUG: abort
  return 0;
}
