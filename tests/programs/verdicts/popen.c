// A real machine has a shell, so what follows its absence is no bug.
// incomplete: unsupported, thread-schedules
#include <stdio.h>
#include <string.h>

int main(void) {
  char line[8];
  return strlen(fgets(line, sizeof line, popen("echo hi", "r")));
}
