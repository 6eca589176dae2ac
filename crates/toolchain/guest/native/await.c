// The engine's thread library in a native run of the module that was explored. A test's schedule lets one thread run at a
// time, and only at a moment when it need not wait. Past the end of that schedule, this polls.
#include "engine/threads/await.h"
#include "harness/linux.h"

// They count the signals for each object. Two objects may share one, since a wait may end for no reason.
static volatile unsigned signals[1021];
static __thread unsigned signals_seen;

static int has_passed(const struct timespec *deadline, long clock) {
  struct timespec now;
  if (!deadline || __anabranch_syscall(SYS_clock_gettime, clock, (long)&now, 0, 0, 0, 0))
    return 0;
  return now.tv_sec > deadline->tv_sec || now.tv_sec == deadline->tv_sec && now.tv_nsec >= deadline->tv_nsec;
}

int __anabranch_await(long action, const void *object, const int *blocker, const void *deadline, long clock) {
  volatile unsigned *count = &signals[(uintptr_t)object % (sizeof signals / sizeof *signals)];
  int kind = action & 0xff, waits_for_signal = (kind == AWAIT_WAKE || kind == AWAIT_LEAVE) && !(action & SETTLED);
  if (kind == AWAIT_WAIT || kind == AWAIT_ARRIVE || kind == AWAIT_ONCE)
    signals_seen = *count;
  if (kind == AWAIT_SIGNAL || kind == AWAIT_BROADCAST)
    __sync_fetch_and_add(count, 1);
  while (waits_for_signal ? *count == signals_seen : blocker && *(const volatile int *)blocker) {
    if (action & TRY || has_passed(deadline, clock))
      return action & TRY ? EBUSY : ETIMEDOUT;
    __anabranch_syscall(SYS_nanosleep, (long)&(struct timespec){0, 100000}, 0, 0, 0, 0, 0);
  }
  return 0;
}
