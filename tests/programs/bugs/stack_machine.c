// A bytecode interpreter checks for overflow of its stack, but not for underflow.
#include <klee/klee.h>

int main(void) {
  static void *const labels[] = {&&push, &&add, &&negate, &&halt};
  unsigned char code[4], *pc = code;
  unsigned stack[3], *top = stack;
  klee_make_symbolic(code, sizeof code, "code");
  *top = 1;
next:
  if (pc == code + sizeof code)
    goto halt;
  goto *labels[*pc++ & 3];
push:
  if (top < stack + 2)
    *++top = pc[-1] >> 2;
  goto next;
add:
  top[-1] += top[0]; // BUG: out-of-bounds
  top--;
  goto next;
negate:
  *top = -*top;
  goto next;
halt:
  return *top & 63;
}
