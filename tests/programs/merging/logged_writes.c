// Only one side of each branch writes at a symbolic index.
// lines: all
#include <anabranch.h>
#include <assert.h>

int main(void) {
  unsigned char in[8], table[64] = {0};
  anabranch_symbolic(in);
  for (int i = 0; i < 4; i++) {
    if (in[i] & 1)
      table[in[4 + i] & 63] += 1 << i;
    else
      table[i] = 0;
  }
  assert(!(table[9] & 1) || in[0] & 1);
  assert(table[2] != 3 || in[2] & 1);
  assert(table[40] != 13); // BUG: assertion
  return table[3];
}
