// Each bit doubles the paths.
// paths: 256
#include <klee/klee.h>

int main(void) {
  unsigned char bits;
  klee_make_symbolic(&bits, 1, "bits");
  int count = 0;
  for (int i = 0; i < 8; i++)
    if (bits >> i & 1)
      count++;
  return count;
}
