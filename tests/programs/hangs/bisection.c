// The bounds stop moving, while their terms keep growing.
#include <klee/klee.h>

int main(void) {
  unsigned char key;
  klee_make_symbolic(&key, 1, "key");
  unsigned low = 0, high = 4;
  while (low < high) { // BUG: hang
    unsigned middle = (low + high) / 2;
    if (middle < key)
      low = middle;
    else
      high = middle;
  }
  return low;
}
