// The states that leave a loop do not wait for ever for those that are still in it.
// flags: --stop-on-bug
// complete: no
// not with: static, dfs, bmc, none
#include <anabranch.h>
#include <stdlib.h>

int main(void) {
  unsigned long turns;
  unsigned char late;
  anabranch_symbolic(turns);
  anabranch_symbolic(late);
  unsigned long done = 0;
  while (done != turns)
    done++;
  if (done == 3 && late == 77)
    abort(); // BUG: abort
  return 0;
}
