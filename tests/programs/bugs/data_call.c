// A tag is ignored, so data is called.
// replay: no
#include <klee/klee.h>

union action { int (*call)(void); int *data; };

static int answer(void) { return 42; }

int main(void) {
  static int number = 7;
  union action actions[2] = {{.call = answer}, {.data = &number}};
  unsigned char which;
  klee_make_symbolic(&which, 1, "which");
  return actions[which == 99].call(); // BUG: invalid-call
}
