// Two arrays share the length that follows them, and a result goes through a pointer.
// flags: --function mean_gap
// numbers: any
#include <stddef.h>

void mean_gap(const short *a, const short *b, size_t count, long *out) {
  long sum = 0;
  for (size_t i = 0; i < count; i++)
    sum += a[i] - b[i];
  *out = sum / (long)count; // BUG: division-by-zero
}
