// A timer that expires long after a wait has begun interrupts it.
#include <assert.h>
#include <errno.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

static void ring(int number) {}

int main(void) {
  int ends[2];
  char byte;
  pipe(ends);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = ring}, 0);
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {1, 1000}}, 0);
  assert(read(ends[0], &byte, 1) == -1 && errno == EINTR);
}
