// Each wrong letter leads into a loop that forks without end, and the bug needs 40 right ones.
// complete: no
// flags: --stop-on-bug
#include <klee/klee.h>
#include <stdlib.h>

static int drain(void) {
  for (int turns = 0;; turns++) {
    char more;
    klee_make_symbolic(&more, 1, "more");
    if (!more)
      return turns & 1;
  }
}

int main(void) {
  char word[40];
  klee_make_symbolic(word, sizeof word, "word");
  for (int i = 0; i < 40; i++)
    if (word[i] != 'a' + i % 26)
      return drain();
  abort(); // BUG: abort
}
