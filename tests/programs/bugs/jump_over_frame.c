// longjmp ends the frames that it leaves.
// replay: no
#include <klee/klee.h>
#include <setjmp.h>

static jmp_buf handler;
static int *detail;

static void parse(int token) {
  int position = token;
  detail = &position;
  if (token == 13)
    longjmp(handler, 1);
}

int main(void) {
  int token;
  klee_make_symbolic(&token, sizeof token, "token");
  if (setjmp(handler))
    return *detail; // BUG: use-after-free
  parse(token);
  return 0;
}
