// A timer's signal carries its value, and real-time signals queue.
#include <assert.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

int main(void) {
  sigset_t set;
  siginfo_t info;
  timer_t timer;
  sigemptyset(&set);
  sigaddset(&set, SIGRTMIN);
  sigprocmask(SIG_BLOCK, &set, 0);
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN, .sigev_value.sival_int = 9};
  assert(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
  timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000}, 0);
  sigwaitinfo(&set, &info);
  assert(info.si_code == SI_TIMER && info.si_value.sival_int == 9);
  for (int i = 0; i < 2; i++)
    sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_int = i});
  for (int i = 0; i < 2; i++)
    assert(sigwaitinfo(&set, &info) == SIGRTMIN && info.si_value.sival_int == i && info.si_code == SI_QUEUE);
}
