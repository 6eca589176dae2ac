// A real shell is behind `system` and `popen`.
// lines: all
#include <anabranch.h>
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

int main(void) {
  char line[16];
  if (anabranch_int("by_pipe"))
    return fputs(fgets(line, sizeof line, popen("for i in 1 2; do printf $((i * 3)); done", "r")), stdout) < 0;
  assert(WEXITSTATUS(system("test -d /tmp && exit 3")) != 3); // BUG: assertion
}
