// The shell runs, so there is a line to read under every schedule.
#include <stdio.h>
#include <string.h>

int main(void) {
  char line[8];
  return strlen(fgets(line, sizeof line, popen("echo hi", "r")));
}
