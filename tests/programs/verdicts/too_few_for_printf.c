// A format that the input chooses asks for more than is passed.
// flags: --sym-stdin 1
#include <stdio.h>

int main(void) {
  char text[32];
  const char *format = getchar() == '2' ? "%d %d" : "%d";
  return snprintf(text, sizeof text, format, 1) > 5; // BUG: out-of-bounds
}
