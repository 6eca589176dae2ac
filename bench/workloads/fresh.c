// Fills fresh buffers on the heap and on the stack, and reads them back. Nothing is symbolic.
#include <stdlib.h>

#ifndef SIZE
#define SIZE 4000
#endif

static unsigned on_stack(unsigned seed) {
  unsigned words[256], sum = 0;
  for (int i = 0; i < 256; i++)
    words[i] = seed + i;
  for (int i = 0; i < 256; i += 16)
    sum += words[i];
  return sum;
}

int main(void) {
  unsigned sum = 0;
  for (unsigned iteration = 0; iteration < SIZE; iteration++) {
    unsigned char *bytes = malloc(8192);
    for (int i = 0; i < 8192; i++)
      bytes[i] = iteration + i;
    sum += bytes[iteration % 8192] + on_stack(iteration);
    free(bytes);
  }
  return sum == 1;
}
