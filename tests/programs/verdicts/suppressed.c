// A suppressed bug does not hide the one behind it, or one of its kind elsewhere.
// flags: --sym-stdin 2 --suppress signed-overflow:mix --suppress out-of-bounds:suppressed.c:12
#include <stdio.h>

static int mix(int hash, int c) { return hash * 16777619 + c; }

int main(void) {
  int hash = mix(mix(1000, getchar()), 7), table[2][2] = {{1, 2}, {3, 4}}, c = getchar();
  if (c == 'o')
    return hash * hash; // BUG: signed-overflow
  int index = c == 'i' ? 2 : 0;
  int value = table[0][index];
  return 12 / (value - 3); // BUG: division-by-zero
}
