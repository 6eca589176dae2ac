// A constant is written through a cast, and a literal through the C library.
// numbers: any
#include <klee/klee.h>
#include <string.h>

static const int limits[4] = {1, 10, 100, 1000};

int main(void) {
  int scratch[4] = {0}, *table = scratch;
  unsigned char mode;
  klee_make_symbolic(&mode, 1, "mode");
  if (mode / 4 == 9)
    table = (int *)limits;
  table[mode % 4] = 5; // BUG: read-only-write
  char *literal = "a,b";
  if (mode == 200)
    strtok(literal, ","); // BUG: read-only-write
  return scratch[0];
}
