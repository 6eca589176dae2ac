// ungetc, a pipe and a stream over memory. No bug.
// flags: --sym-stdin 3
#include <ctype.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
  int byte, ends[2];
  char rest[4];
  while (isspace(byte = getchar())) {}
  ungetc(byte, stdin);
  size_t length = fread(rest, 1, sizeof rest, stdin);
  if (length == 0 || pipe(ends) != 0 || write(ends[1], rest, length) < 0 || read(ends[0], rest + 3, 1) != 1)
    return 9;
  FILE *memory = fmemopen(rest + 3, 1, "r");
  return (fgetc(memory) == '#') + isatty(0);
}
