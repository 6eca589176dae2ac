// A line that starts with NUL has no last character to remove.
// flags: --sym-stdin 4
#include <stdio.h>
#include <string.h>

int main(void) {
  char line[8];
  if (!fgets(line, sizeof line, stdin))
    return 1;
  char *last = line + strlen(line) - 1;
  if (*last == '\n') // BUG: out-of-bounds
    *last = 0;
  puts(line);
  return 0;
}
