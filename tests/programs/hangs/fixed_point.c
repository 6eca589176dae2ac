// Only one input stays in the loop, and its value is computed anew each time.
#include <klee/klee.h>

int main(void) {
  unsigned short value;
  klee_make_symbolic(&value, sizeof value, "value");
  while (!(value & 1)) // BUG: hang
    value >>= 1;
  return value == 3;
}
