// A path that neither ends nor repeats is incomplete, and holds up no other, even depth-first.
// flags: --search dfs --max-instructions 100000000 --stop-on-bug
// complete: no
#include <klee/klee.h>
#include <stdlib.h>

int main(void) {
  char mode;
  klee_make_symbolic(&mode, 1, "mode");
  for (unsigned long turn = 1; mode == 'c' && turn; turn++) {
  }
  if (mode == 'a')
    abort(); // BUG: abort
  return 0;
}
