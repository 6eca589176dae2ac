// %n sees the length of a symbolic number, even though the result of printf is not used.
#include <assert.h>
#include <klee/klee.h>
#include <stdio.h>

int main(void) {
  unsigned char value;
  int count = 0;
  klee_make_symbolic(&value, 1, "value");
  klee_assume(value % 100 == 0);
  klee_assume(value < 200);
  printf("%d%n\n", value, &count);
  assert(count != 3); // BUG: assertion
  return count;
}
