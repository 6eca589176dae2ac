// getline reads more lines than the table holds.
// flags: --sym-stdin 5
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  char *line = NULL;
  size_t capacity = 0;
  long lengths[4], count = 0, length;
  while ((length = getline(&line, &capacity, stdin)) > 0)
    lengths[count++] = length; // BUG: out-of-bounds
  free(line);
  printf("%ld lines, the first of %ld\n", count, lengths[0]);
  return 0;
}
