// A plain char is negative for half of its values.
// numbers: any
#include <klee/klee.h>

int main(void) {
  int counts[128] = {0};
  char letter;
  klee_make_symbolic(&letter, 1, "letter");
  counts[letter]++; // BUG: out-of-bounds
  return counts['e'];
}
