// One path overflows `name`. Plain bitcode is out of bounds there, and fortified bitcode aborts.
#include <ctype.h>
#include <stdio.h>
#include <string.h>

int main(void) {
  char name[8];
  int first = getchar_unlocked(), second = getchar_unlocked();
  if (!isdigit(first))
    return printf("%d\n", tolower(second)) < 0;
  memset(name, second, first - '0'); // BUG
  fwrite(name, 1, first - '0', stdout);
  return 2;
}
