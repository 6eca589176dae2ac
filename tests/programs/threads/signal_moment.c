// The signal can come between the check and the wait.
// replay: no
#include <signal.h>
#include <assert.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t has_come;

static void note(int number) { has_come = 1; }

int main(void) {
  signal(SIGUSR1, note);
  if (fork() == 0)
    _exit(kill(getppid(), SIGUSR1));
  if (!has_come)
    pause(); // BUG: hang
  wait(0);
}
