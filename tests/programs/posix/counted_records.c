// A count from stdin sizes an allocation and a read, but an index into it is not checked.
// flags: --sym-stdin 8
// numbers: any
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  int count = getchar(), chosen = getchar();
  if (count < 1)
    return 1;
  short *records = malloc(count * sizeof *records);
  if (fread(records, sizeof *records, count, stdin) != (size_t)count || chosen > count)
    return 2;
  printf("%d\n", records[chosen]); // BUG: out-of-bounds
  return 0;
}
