// A parent that only waits leaves one order.
// flags: --sym-stdin 1
#include <assert.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
  int c = getchar(), status;
  pid_t child = fork();
  if (!child)
    _exit(write(1, "child\n", 6) + c);
  waitpid(child, &status, 0);
  puts("parent");
  assert(WEXITSTATUS(status) != 7); // BUG: assertion
}
