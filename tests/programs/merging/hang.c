// The loop forks and merges on every turn, and still comes back to the same state.
// not with: bmc
#include <anabranch.h>

int main(void) {
  unsigned char in[2];
  anabranch_symbolic(in);
  volatile int side;
  while (in[0] == 'h') { // BUG: hang
    if (in[1] > 7)
      side = 1;
    else
      side = 2;
  }
  return 0;
}
