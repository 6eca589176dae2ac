// scanf reads a month, and zero passes the check.
// flags: --sym-stdin 3
#include <stdio.h>

static const int days[12] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};

int main(void) {
  int month;
  if (scanf("%d", &month) != 1 || month < 0 || month > 12)
    return 1;
  printf("%d\n", days[month - 1]); // BUG: out-of-bounds
  return 0;
}
