// A ratio of exactly one lands past the last bucket.
#include <klee/klee.h>

int main(void) {
  int buckets[10] = {0};
  float ratio;
  klee_make_symbolic(&ratio, sizeof ratio, "ratio");
  if (!(ratio >= 0.0f && ratio <= 1.0f))
    return 2;
  buckets[(int)(ratio * 10.0f)] = 1; // BUG: out-of-bounds
  return buckets[3];
}
