// Cases that the path condition rules out make no path, and neither does the default.
// paths: 4
#include <klee/klee.h>

int main(void) {
  unsigned value;
  klee_make_symbolic(&value, sizeof value, "value");
  int score = 0;
  switch (value % 4 * 2) {
  case 0: score += 1; // falls through
  case 2: score += 2; break;
  case 3: return 50;
  case 4: return 10;
  case 6: return 20;
  default: return 60;
  }
  return score;
}
