// Some paths spin for ever without forking, and must not hold up the rest.
// complete: no
// flags: --stop-on-bug
#include <klee/klee.h>
#include <stdlib.h>

int main(void) {
  unsigned char key[8];
  klee_make_symbolic(key, sizeof key, "key");
  for (int i = 0; i < 8; i++)
    if (key[i] != 3 * i)
      for (volatile unsigned long turns = 0;; turns++) {}
  abort(); // BUG: abort
}
