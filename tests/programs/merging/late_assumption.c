// An assumption after the merge rules out the first input that reached each side, and not all.
// lines: all
#include <klee/klee.h>

int main(void) {
  unsigned char in[4];
  klee_make_symbolic(in, sizeof in, "in");
  int score = 0;
  for (int i = 0; i < 4; i++) {
    if (in[i] < 10)
      score += 1;
    else if (in[i] < 20)
      score += 10;
    else
      score += 100;
  }
  klee_assume((score == 22) | (score == 301));
  return score;
}
