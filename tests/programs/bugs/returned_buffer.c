// A function returns its own buffer, and another call reuses the stack before it is read.
#include <klee/klee.h>
#include <string.h>

static const char *name(int code) {
  char buffer[8] = "other", *result = buffer;
  return code == 404 ? result : "known";
}

static int work(int depth) {
  volatile char scratch[16] = {1};
  return depth ? work(depth - 1) + scratch[0] : 0;
}

int main(void) {
  int code;
  klee_make_symbolic(&code, sizeof code, "code");
  const char *text = name(code);
  int done = work(3);
  return done + (int)strlen(text); // BUG: use-after-free
}
