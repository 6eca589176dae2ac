// An input's size stays symbolic through a loop over it, and an input after it still gets its own bytes.
// lines: all
#include <anabranch.h>
#include <stdlib.h>

int main(void) {
  int count = anabranch_range(1, 300, "count"), spaces = 0;
  short *values = malloc(count * sizeof *values);
  anabranch_bytes(values, count * sizeof *values, "values");
  for (int at = 0; at < count; at++)
    if (values[at] == ' ')
      spaces++;
  if (count == 150 && values[149] == 'z')
    anabranch_assert(anabranch_int("key") != values[149] + 1); // BUG: assertion
  free(values);
  return spaces & 1;
}
