// A count that is negative or too large, and a left operand that is negative or loses bits.
// numbers: any
#include <klee/klee.h>

int main(void) {
  unsigned char operation;
  signed char n;
  klee_make_symbolic(&operation, 1, "operation");
  klee_make_symbolic(&n, 1, "n");
  if (operation == 0 && n < 8)
    return 256 >> n & 1; // BUG: invalid-shift
  if (operation == 1 && n >= 0 && n <= 64)
    return (1ull << n) > 99; // BUG: invalid-shift
  if (operation == 2)
    return (n << 1) > 9; // BUG: invalid-shift
  if (operation == 3 && n >= 0)
    return (n << 25) > 9; // BUG: invalid-shift
  return (n >> 3) < 0;
}
