// A handler that fixes a fault lets the program go on.
#include <assert.h>
#include <signal.h>
#include <sys/mman.h>

static char *page;

static void fix(int number, siginfo_t *info, void *context) {
  assert(info->si_addr == page + 7 && info->si_code == SEGV_ACCERR);
  mprotect(page, 4096, PROT_READ | PROT_WRITE);
}

int main(void) {
  page = mmap(0, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = fix, .sa_flags = SA_SIGINFO}, 0);
  page[7] = 5;
  return page[7];
}
