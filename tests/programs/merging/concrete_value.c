// Each path has one value, so asking for it loses nothing, although a merged state has several.
// lines: all
#include <klee/klee.h>
#include <stdlib.h>

int main(void) {
  char in[3];
  klee_make_symbolic(in, sizeof in, "in");
  int set = 0;
  for (int i = 0; i < 3; i++)
    if (in[i] == 'x')
      set |= 1 << i;
  if (klee_get_value_i32(set) == 5)
    abort(); // BUG: abort
  return set;
}
