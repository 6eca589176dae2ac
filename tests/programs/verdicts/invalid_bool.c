// A byte from outside is no `bool`.
// flags: --sym-stdin 1
#include <stdbool.h>
#include <stdio.h>

int main(void) {
  bool flag = false;
  fread(&flag, 1, 1, stdin);
  return flag ? 1 : 0; // BUG: invalid-value
}
