// Arithmetic that is guarded, unsigned or checked: no bug.
#include <klee/klee.h>
#include <limits.h>
#include <stdint.h>

int main(void) {
  int a, b, sum;
  klee_make_symbolic(&a, sizeof a, "a");
  klee_make_symbolic(&b, sizeof b, "b");
  if (__builtin_add_overflow(a, b, &sum))
    return 1;
  if (b > 0 && a <= INT_MAX - b && a + b != sum)
    return 2;
  uint32_t bits = (uint32_t)a, turn = (uint32_t)b & 31;
  uint32_t rotated = bits << turn | bits >> (-turn & 31);
  if (b != 0 && !(a == INT_MIN && b == -1) && a / b == 3)
    return 3;
  return rotated ? __builtin_clz(rotated) + __builtin_popcount(__builtin_bswap32(bits)) : (int8_t)b == -1;
}
