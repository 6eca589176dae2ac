// strtod reads a symbolic digit.
// flags: --sym-arg 1
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  char text[] = {argv[argc - 1][0], '.', '5', 0};
  if (text[0] < '6' || text[0] > '8')
    return 1;
  double value = strtod(text, NULL);
  assert(value != 7.5); // BUG: assertion
  return value > 8;
}
