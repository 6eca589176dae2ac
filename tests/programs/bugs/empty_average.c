// Nothing passes the filter, so the count is zero. Dividing a float by zero is no bug.
#include <klee/klee.h>

int main(void) {
  unsigned char samples[3];
  klee_make_symbolic(samples, sizeof samples, "samples");
  unsigned long sum = 0, count = 0;
  for (int i = 0; i < 3; i++)
    if (samples[i] != 0xee) {
      sum += samples[i];
      count++;
    }
  if (1.0 / (double)count < 0.4)
    return 0;
  return (int)(sum / count); // BUG: division-by-zero
}
