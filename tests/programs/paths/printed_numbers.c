// Printing a symbolic number does not fork, and each test has its own exact output.
// paths: 2
#include <klee/klee.h>
#include <stdio.h>

int main(void) {
  int number;
  klee_make_symbolic(&number, sizeof number, "number");
  printf("%d %5u %#x %-4hhd| %ld\n", number, number, number, number, 3L * number);
  if (number < -12345)
    printf("%+012d %c\n", number, 'a' + (number & 7));
  return number & 0xff;
}
