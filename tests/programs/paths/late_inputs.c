// Inputs are made along the path, so tests differ in how many they have. A false assumption leaves no path.
// paths: 4
#include <klee/klee.h>

int main(void) {
  int rounds = 0;
  for (char more; rounds < 4; rounds++) {
    klee_make_symbolic(&more, 1, "more");
    if (!more)
      break;
  }
  klee_assume(rounds != 2);
  return rounds;
}
