// Handlers, masks, alarms and interrupted calls.
#define _GNU_SOURCE
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t count, last, depth, deepest;
static sigjmp_buf escape;

static void note(int signal) { count++, last = signal; }
static void inform(int signal, siginfo_t *info, void *context) { last = 100 + info->si_signo + (context == NULL); }
static void leave(int signal) { siglongjmp(escape, signal); }

static void again(int signal) {
  if (++depth > deepest)
    deepest = depth;
  if (++count < 3)
    raise(signal);
  depth--;
}

static void handle(int signal, void (*handler)(int), int flags) {
  sigaction(signal, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
}

static void soon(void) { setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 200000}, NULL); }

int main(void) {
  handle(SIGUSR1, note, 0);
  raise(SIGUSR1);
  kill(getpid(), SIGUSR1);
  printf("sent %d %d\n", count, last);

  sigset_t set, empty, pending;
  sigemptyset(&empty), sigemptyset(&set), sigaddset(&set, SIGUSR1);
  sigprocmask(SIG_BLOCK, &set, NULL);
  raise(SIGUSR1), raise(SIGUSR1);
  sigpending(&pending);
  printf("blocked %d %d\n", count, sigismember(&pending, SIGUSR1));
  int result = sigsuspend(&empty);
  printf("suspended %d %d %d\n", result, errno == EINTR, count);
  raise(SIGUSR1);
  sigwait(&set, &result);
  sigprocmask(SIG_UNBLOCK, &set, NULL);
  printf("waited %d %d\n", result, count);

  sigaction(SIGUSR2, &(struct sigaction){.sa_sigaction = inform, .sa_flags = SA_SIGINFO}, NULL);
  raise(SIGUSR2);
  printf("informed %d\n", last);
  for (int flags = 0; flags <= SA_NODEFER; flags += SA_NODEFER) {
    count = deepest = 0;
    handle(SIGUSR2, again, flags);
    raise(SIGUSR2);
    printf("nested %d %d\n", count, deepest);
    if (flags)
      break;
  }
  handle(SIGTERM, leave, 0);
  for (volatile int round = 0; round < 2; round++)
    if (sigsetjmp(escape, 1) == 0)
      raise(SIGTERM), puts("not left");

  int ends[2];
  char byte;
  pipe(ends);
  handle(SIGALRM, note, 0);
  soon();
  result = read(ends[0], &byte, 1);
  printf("read %d %d\n", result, errno == EINTR);
  struct timespec left;
  soon();
  result = nanosleep(&(struct timespec){.tv_sec = 100}, &left);
  printf("slept %d %d\n", result, left.tv_sec > 50);
  count = 0;
  soon();
  while (!count) {
  }
  alarm(50);
  printf("alarm %d\n", alarm(0) > 40);

  signal(SIGPIPE, SIG_IGN);
  close(ends[0]);
  result = write(ends[1], "x", 1);
  printf("write %d %d\n", result, errno == EPIPE);
  return 0;
}
