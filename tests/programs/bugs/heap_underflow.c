// Trimming trailing blanks runs off the front when all are blank.
#include <klee/klee.h>
#include <stdlib.h>

int main(void) {
  char *text = malloc(3);
  klee_make_symbolic(text, 3, "text");
  char *last = text + 2;
  while (*last == ' ') // BUG: out-of-bounds
    last--;
  int kept = (int)(last - text);
  free(text);
  return kept;
}
