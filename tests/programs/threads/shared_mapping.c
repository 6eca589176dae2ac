// Two processes share a mapping, where a check and its use can come apart.
#include <assert.h>
#include <sys/wait.h>
#include <unistd.h>
#include <stdatomic.h>
#include <sys/mman.h>

int main(void) {
  atomic_int *seats = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  *seats = 1;
  int child = fork();
  if (*seats > 0)
    --*seats;
  if (!child)
    _exit(0);
  wait(0);
  assert(*seats == 0); // BUG: assertion
}
