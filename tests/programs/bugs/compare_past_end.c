// memcmp may read all of both ranges, even where the first bytes differ.
// numbers: any
#include <klee/klee.h>
#include <string.h>

int main(void) {
  char magic[4] = "GIF8", header[8] = "xxxxxxx";
  unsigned char length;
  klee_make_symbolic(&length, 1, "length");
  return length <= 6 && memcmp(header, magic, length) == 0; // BUG: out-of-bounds
}
