// A stream is closed on the error path, and again at the end.
// flags: --sym-files 1 2
#include <stdio.h>

int main(void) {
  FILE *file = fopen("A", "r");
  if (fgetc(file) == '!')
    fclose(file);
  return fclose(file); // BUG: use-after-free
}
