// A loop that takes new input on each turn repeats its state, and is no hang.
// flags: --max-instructions 20000
// complete: no
#include <klee/klee.h>

static int wants_more(void) {
  char answer;
  klee_make_symbolic(&answer, 1, "answer");
  return answer == 0;
}

int main(void) {
  while (wants_more()) {
  }
  return 0;
}
