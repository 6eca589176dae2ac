// One path for each of 15 keys, and one for each of the 16 gaps around them.
// paths: 31
#include <klee/klee.h>

int main(void) {
  int key, low = 0, high = 15;
  klee_make_symbolic(&key, sizeof key, "key");
  while (low < high) {
    int middle = (low + high) / 2;
    if (key == 10 * middle)
      return middle;
    if (key < 10 * middle)
      high = middle;
    else
      low = middle + 1;
  }
  return 100 + low;
}
