// 3^60 paths, of which few reach the bug.
// lines: all
// not with: summaries
#include <anabranch.h>
#include <assert.h>

int main(void) {
  char moves[60];
  anabranch_symbolic(moves);
  int height = 0;
  for (int i = 0; i < 60; i++) {
    if (moves[i] == 'u')
      height += 2;
    else if (moves[i] == 'd')
      height--;
  }
  assert(height != 111); // BUG: assertion
  return height & 7;
}
