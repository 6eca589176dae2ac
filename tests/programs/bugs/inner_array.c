// An index leaves its array but stays inside the enclosing object.
// numbers: any
#include <klee/klee.h>

struct account { char name[4]; int admin; };

int main(void) {
  struct account account = {"bob", 0};
  int grid[3][3] = {{0}};
  unsigned char at, column;
  klee_make_symbolic(&at, 1, "at");
  klee_make_symbolic(&column, 1, "column");
  if (at <= 5)
    account.name[at] = 1; // BUG: out-of-bounds
  else if (column <= 3)
    grid[1][column] = 1; // BUG: out-of-bounds
  return account.admin + grid[1][1];
}
