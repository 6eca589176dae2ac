// A symbolic byte goes to a child through a pipe, and comes back as its exit status.
#include <assert.h>
#include <klee/klee.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
  unsigned char byte, received;
  int ends[2], status;
  klee_make_symbolic(&byte, 1, "byte");
  pipe(ends);
  if (fork() == 0)
    _exit(read(ends[0], &received, 1) == 1 ? received ^ 0x55 : 0);
  write(ends[1], &byte, 1);
  wait(&status);
  assert(WEXITSTATUS(status) != 42); // BUG: assertion
  return 0;
}
