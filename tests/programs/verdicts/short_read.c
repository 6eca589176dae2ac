// A short read leaves the rest of its buffer uninitialised, also in a program that is built by `anabranch cc`.
// flags: --sym-stdin 2
// cc: -O2
#include <unistd.h>

static int is_magic(const char *header) { return header[0] == 'M' && header[3] == 'Z'; }

int main(void) {
  char header[4];
  read(0, header, sizeof header);
  if (is_magic(header)) // BUG: uninitialized
    return 1;
}
