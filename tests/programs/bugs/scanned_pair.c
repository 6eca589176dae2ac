// A fraction is parsed with sscanf.
// numbers: any
#include <klee/klee.h>
#include <stdio.h>

int main(void) {
  char text[4] = {0};
  klee_make_symbolic(text, 3, "text");
  int above, below;
  if (sscanf(text, "%d/%d", &above, &below) != 2)
    return 100;
  return above / below; // BUG: division-by-zero
}
