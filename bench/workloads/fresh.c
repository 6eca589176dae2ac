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
  for (unsigned turn = 0; turn < SIZE; turn++) {
    unsigned char *bytes = malloc(8192);
    for (int i = 0; i < 8192; i++)
      bytes[i] = turn + i;
    sum += bytes[turn % 8192] + on_stack(turn);
    free(bytes);
  }
  return sum == 1;
}
