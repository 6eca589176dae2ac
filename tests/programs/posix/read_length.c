// The first byte says how much to read.
// flags: --sym-stdin 10
#include <unistd.h>

int main(void) {
  unsigned char length, body[8];
  if (read(0, &length, 1) != 1 || length > 9)
    return 1;
  ssize_t got = read(0, body, length); // BUG: out-of-bounds
  return write(1, body, got) != got;
}
