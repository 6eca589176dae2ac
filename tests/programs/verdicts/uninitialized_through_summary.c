// A function's summary is made on initialised values, and must not serve a call with an uninitialised one.
// flags: --sym-stdin 3 --summaries on
#include <stdio.h>

static int sign(const int *value) {
  if (*value > 100) // BUG: uninitialized
    return 1;
  return 0;
}

int main(void) {
  int total = 0;
  for (int i = 0; i < 3; i++) {
    int c = getchar(), value;
    if (i < 2 || c != 'u')
      value = c;
    total += sign(&value);
  }
  return total;
}
