// A lane of a vector is chosen by the input.
#include <klee/klee.h>
#include <stdlib.h>

typedef unsigned lanes __attribute__((vector_size(16)));

int main(void) {
  lanes a, b = {1, 2, 3, 4};
  unsigned char lane;
  klee_make_symbolic(&a, sizeof a, "a");
  klee_make_symbolic(&lane, 1, "lane");
  lanes sum = __builtin_shufflevector(a, a, 3, 2, 1, 0) * b + (a >> 4);
  if (sum[lane & 3] == 0xabcdef && sum[0] == 5)
    abort(); // BUG: abort
  return sum[1] & 1;
}
