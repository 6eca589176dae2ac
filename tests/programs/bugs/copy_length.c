// A copy's length is checked against neither end.
#include <klee/klee.h>
#include <string.h>

int main(void) {
  char small[8] = "small", large[24] = "a rather larger buffer";
  unsigned char length, direction;
  klee_make_symbolic(&length, 1, "length");
  klee_make_symbolic(&direction, 1, "direction");
  if (length > 9)
    return 9;
  if (direction == 0)
    memcpy(small, large, length); // BUG: out-of-bounds
  else if (direction == 1)
    memmove(large, small, length); // BUG: out-of-bounds
  else
    memset(small, 0, length); // BUG: out-of-bounds
  return small[3] == large[3];
}
