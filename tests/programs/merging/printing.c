// Each side prints something else, so each test has its own output and its own status.
// flags: --sym-stdin 24
// lines: all
// not with: none
#include <stdio.h>

int main(void) {
  int digits = 0;
  for (int c; (c = getchar()) != EOF;) {
    if (c >= '0' && c <= '9')
      printf("digit %d of %3d\n", c - '0', ++digits);
    else if (c == ' ')
      fputs("space\n", stderr);
    else
      putchar(c);
  }
  if (digits == 20)
    puts("twenty");
  return digits;
}
