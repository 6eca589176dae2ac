// A block that only one side has is not lost on the other, and one that a side forgets is.
// flags: --check leak
#include <anabranch.h>
#include <stdlib.h>

static void *volatile kept[2];

int main(void) {
  char in[3];
  anabranch_symbolic(in);
  if (in[0] == 'a')
    kept[0] = malloc(1);
  if (in[1] == 'b')
    kept[1] = malloc(2); // BUG: leak
  if (in[2] == 'c')
    kept[1] = 0;
  return 0;
}
