// A stack ends where its limit says.
#include <sys/resource.h>

static int down(int levels) { // BUG: stack-overflow
  volatile char frame[4096];
  frame[0] = 1;
  return levels ? down(levels - 1) + frame[0] : 0;
}

int main(void) {
  setrlimit(RLIMIT_STACK, &(struct rlimit){1 << 20, 1 << 20});
  return down(1000) & 0;
}
