// A file's header points into the file, and stdio follows it.
// flags: --sym-files 1 6
#include <assert.h>
#include <stdio.h>

int main(void) {
  FILE *file = fopen("A", "rb");
  int offset = fgetc(file);
  if (offset > 7 || fseek(file, offset, SEEK_SET) != 0)
    return 1;
  int byte = fgetc(file);
  if (byte == EOF)
    return feof(file) ? 2 : 3;
  assert(ftell(file) != 5 || byte != '!'); // BUG: assertion
  return fclose(file);
}
