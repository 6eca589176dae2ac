// Each operand of && and || is a branch.
// paths: 7
#include <klee/klee.h>

int main(void) {
  char flag[4];
  klee_make_symbolic(flag, sizeof flag, "flag");
  if ((flag[0] && flag[1]) || (flag[2] && flag[3]))
    return 1;
  return 0;
}
