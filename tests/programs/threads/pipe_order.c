// Two processes write to one pipe, in either order.
#include <assert.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
  int ends[2];
  char first;
  pipe(ends);
  if (fork() == 0)
    _exit(write(ends[1], "c", 1) != 1);
  write(ends[1], "p", 1);
  wait(0);
  read(ends[0], &first, 1);
  assert(first == 'p'); // BUG: assertion
}
