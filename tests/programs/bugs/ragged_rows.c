// Rows of different lengths are chosen and indexed by the input.
#include <klee/klee.h>
#include <stdlib.h>

int main(void) {
  char *rows[4] = {calloc(9, 1), calloc(8, 1), calloc(7, 1), calloc(12, 1)};
  unsigned char row, column;
  klee_make_symbolic(&row, 1, "row");
  klee_make_symbolic(&column, 1, "column");
  rows[row % 4][column % 8] = 1; // BUG: out-of-bounds
  return rows[0][2] + rows[3][5];
}
