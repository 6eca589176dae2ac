// A variable-length array has no room for the terminator.
#include <klee/klee.h>

static int repeat(int count, int terminate) {
  char row[count], *end = row;
  while (end < row + count)
    *end++ = '-';
  if (terminate)
    *end = 0; // BUG: out-of-bounds
  return row[count - 1];
}

int main(void) {
  int width;
  klee_make_symbolic(&width, sizeof width, "width");
  return width < 1 || width > 9 ? 0 : repeat(width, width == 7);
}
