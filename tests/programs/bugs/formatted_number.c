// A sign and three digits leave no room for the terminator.
#include <klee/klee.h>
#include <stdio.h>

int main(void) {
  signed char level;
  char safe[3], label[4];
  klee_make_symbolic(&level, 1, "level");
  int needed = snprintf(safe, sizeof safe, "%d", level);
  sprintf(label, "%d", level); // BUG: out-of-bounds
  return needed + (safe[0] == label[0]);
}
