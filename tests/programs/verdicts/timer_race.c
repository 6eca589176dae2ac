// The handler may run between the test and the division.
#include <signal.h>
#include <unistd.h>

static volatile sig_atomic_t divisor = 1;
static void ring(int number) { divisor = 0; }

int main(void) {
  signal(SIGALRM, ring);
  alarm(1);
  return divisor ? 10 / divisor : 0; // BUG: division-by-zero
}
