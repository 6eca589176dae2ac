// The length of an array on the stack comes from the input.
#include <klee/klee.h>

static int fill(unsigned size) { volatile char buffer[size]; buffer[0] = 1; return buffer[0]; } // BUG: stack-overflow

int main(void) {
  unsigned size;
  klee_make_symbolic(&size, sizeof size, "size");
  return size == 0 || size > 100000000 ? 0 : fill(size);
}
