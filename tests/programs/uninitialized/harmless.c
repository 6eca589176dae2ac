// Unwritten bytes are copied, masked away and computed with, but never used.
// flags: --check uninitialized
#include <klee/klee.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct record { char tag; long value; unsigned ready : 1, spare : 7; };

int main(void) {
  struct record first, second;
  unsigned char length;
  int unknown, sum;
  klee_make_symbolic(&length, 1, "length");
  first.tag = 't', first.ready = 1;
  second = first;
  sum = unknown + 1;
  char *text = malloc(16), *zeros = calloc(4, 1);
  memset(text, 'a', length % 8 + 1);
  text = realloc(text, 64);
  if (second.tag == 't' && second.ready && text[length % 8] == 'a' && !zeros[3])
    printf("%d %.1s\n", length, text);
  return (sum & 0) != 0;
}
