// %s has no width.
// flags: --sym-stdin 4
#include <stdio.h>

int main(void) {
  char word[4];
  return scanf("%s", word) == 1; // BUG: out-of-bounds
}
