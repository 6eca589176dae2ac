// The least int has no absolute value, so a remainder is negative.
// numbers: any
#include <klee/klee.h>

int main(void) {
  int buckets[7] = {0};
  unsigned key;
  klee_make_symbolic(&key, sizeof key, "key");
  int hash = (int)(key * 0x9e3779b1u);
  if (hash < 0)
    hash = (int)(0u - (unsigned)hash);
  return buckets[hash % 7]; // BUG: out-of-bounds
}
