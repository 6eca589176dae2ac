// The same in a program from `anabranch cc`, with two failures.
// cc: -O0
// flags: --max-fail 2
// lines: all
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  void *block = malloc(8);
  FILE *file = fopen("file", "w");
  free(block);
  if (!block && !file)
    return 1;
  if (file && (fputs("text", file), fclose(file)))
    return 2;
}
