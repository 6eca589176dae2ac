// The clock of a replay. While the program is alone, it moves only when it is read and by the length of each sleep,
// which takes no time. Once there are other threads, processes or timers, it runs on at the real speed.
#define _GNU_SOURCE
#include "harness/linux.h"
#include "world.h"
#include <errno.h>
#include <sys/time.h>

#define LONGEST_SLEEP (1L << 32)
enum { TICK = 1000000, MARKS = 1024, FIRST_PID = 2 };

// Times are in nanoseconds, and the real ones are those of CLOCK_REALTIME.
static struct {
  uint64_t elapsed, real_start;
  long epoch;
  // Whether a schedule lets only one thread run at a time, so that all share the clock as one does.
  int is_held;
  // When the program stopped being alone, or 0.
  uint64_t real_crowded;
  // The real times at which the clock entered another second.
  struct { uint64_t real, second; } marks[MARKS];
  int mark_count;
} *state;

static uint64_t real_time(clockid_t clock) {
  struct timespec now;
  LINUX(clock_gettime, clock, &now);
  return now.tv_sec * (uint64_t)SECOND + now.tv_nsec;
}

void __anabranch_start_clock(void) {
  state = __anabranch_shared(sizeof *state);
  state->real_start = real_time(CLOCK_REALTIME);
  state->epoch = EPOCH;
}

void __anabranch_set_epoch(long second) { state->epoch = second; }
void __anabranch_set_elapsed(uint64_t nanoseconds) { state->elapsed = nanoseconds; }
void __anabranch_hold_clock(void) { state->is_held = 1; }

void __anabranch_free_clock(void) {
  if (!state->real_crowded)
    state->real_crowded = real_time(CLOCK_REALTIME);
}

uint64_t __anabranch_elapsed(void) {
  return state->elapsed + (state->real_crowded ? real_time(CLOCK_REALTIME) - state->real_crowded : 0);
}

static void pass(uint64_t nanoseconds) {
  uint64_t before = state->elapsed;
  if (__builtin_add_overflow(before, nanoseconds, &state->elapsed))
    state->elapsed = -1;
  if (state->elapsed / SECOND == before / SECOND || state->mark_count == MARKS)
    return;
  // Linux stamps files with a clock that lags, so that has to catch up before the program goes on.
  uint64_t now = real_time(CLOCK_REALTIME);
  while (real_time(CLOCK_REALTIME_COARSE) <= now)
    LINUX(nanosleep, (&(struct timespec){0, TICK}));
  state->marks[state->mark_count].real = now;
  state->marks[state->mark_count++].second = state->elapsed / SECOND;
}

static void sleep_for(long seconds, long nanoseconds) {
  pass((seconds < LONGEST_SLEEP ? seconds : LONGEST_SLEEP) * SECOND + nanoseconds);
}

void __anabranch_restamp(struct timespec *stamp) {
  // The sandbox was made a moment before the program started.
  long earliest = state->real_start / SECOND - 60, latest = real_time(CLOCK_REALTIME) / SECOND;
  if (stamp->tv_sec < earliest || stamp->tv_sec > latest)
    return;
  uint64_t real = stamp->tv_sec * (uint64_t)SECOND + stamp->tv_nsec, second = 0;
  for (int i = 0; i < state->mark_count && state->marks[i].real < real; i++)
    second = state->marks[i].second;
  if (state->real_crowded && real > state->real_crowded)
    second = (state->elapsed + real - state->real_crowded) / SECOND;
  *stamp = (struct timespec){state->epoch + second, 0};
}

// The second at which a clock starts, or -1 if there is no such clock.
static long origin(unsigned clock) {
  if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_REALTIME_ALARM || clock == CLOCK_TAI)
    return state->epoch;
  return clock < 10 ? 0 : -1;
}

static long read_clock(long *time, long start, long unit) {
  if (start < 0 || !time)
    return start < 0 ? -EINVAL : -EFAULT;
  if (!state->real_crowded)
    pass(TICK);
  uint64_t elapsed = __anabranch_elapsed();
  time[0] = start + elapsed / SECOND;
  time[1] = elapsed % SECOND / unit;
  return 0;
}

static long sleep_on(unsigned clock, int flags, const struct timespec *time, struct timespec *left) {
  if (origin(clock) < 0 || !time)
    return time ? -EINVAL : -EFAULT;
  if (time->tv_sec < 0 || (unsigned long)time->tv_nsec >= SECOND)
    return -EINVAL;
  struct timespec duration = *time;
  if (flags & TIMER_ABSTIME) {
    long latest = origin(clock) + LONGEST_SLEEP;
    uint64_t end = (time->tv_sec < latest ? time->tv_sec : latest) * SECOND + time->tv_nsec;
    uint64_t now = origin(clock) * SECOND + __anabranch_elapsed(), rest = end > now ? end - now : 0;
    duration = (struct timespec){rest / SECOND, rest % SECOND};
    left = 0;
  }
  if (state->real_crowded)
    return LINUX(nanosleep, &duration, left);
  sleep_for(duration.tv_sec, duration.tv_nsec);
  return 0;
}

// Whether a call starts something that runs beside the caller, or waits in a way that cannot be skipped.
static int crowds(long number, const long *arguments) {
  switch (number) {
  case SYS_fork:
  case SYS_clone:
  // The first pthread_create makes this call. Its clone, like that of posix_spawn, is in assembly.
  case SYS_membarrier:
    return !state->is_held;
  case SYS_timerfd_create:
  case SYS_alarm:
  case SYS_setitimer:
  case SYS_timer_settime:
  case SYS_rt_sigtimedwait:
  case SYS_ppoll:
  case SYS_pselect6:
    return 1;
  case SYS_futex:
    return (arguments[1] & 127) == 0;
  case SYS_execve:
    return LINUX(getpid) != FIRST_PID;
  }
  return 0;
}

int __anabranch_clock_call(long number, const long arguments[6], long *result) {
  long a = arguments[0], b = arguments[1], c = arguments[2], d = arguments[3];
  if (crowds(number, arguments))
    __anabranch_free_clock();
  switch (number) {
  case SYS_clock_gettime:
    return *result = read_clock((long *)b, origin(a), 1), 1;
  case SYS_gettimeofday:
    return *result = a ? read_clock((long *)a, state->epoch, 1000) : 0, 1;
  case SYS_clock_getres:
    if (b && origin(a) >= 0)
      *(struct timespec *)b = (struct timespec){0, 1};
    return *result = origin(a) < 0 ? -EINVAL : 0, 1;
  case SYS_nanosleep:
    return *result = sleep_on(CLOCK_MONOTONIC, 0, (void *)a, (void *)b), 1;
  case SYS_clock_nanosleep:
    return *result = sleep_on(a, b, (void *)c, (void *)d), 1;
  case SYS_poll:
    if (state->real_crowded || (int)c <= 0)
      return 0;
    if (!(*result = LINUX(poll, a, b, 0)))
      sleep_for((int)c / 1000, (int)c % 1000 * TICK);
    return 1;
  case SYS_epoll_pwait:
    if (state->real_crowded || (int)d <= 0)
      return 0;
    if (!(*result = LINUX(epoll_wait, a, b, c, 0)))
      sleep_for((int)d / 1000, (int)d % 1000 * TICK);
    return 1;
  case SYS_select: {
    struct timeval *timeout = (void *)arguments[4], none = {0};
    if (state->real_crowded || !timeout || timeout->tv_sec < 0 || timeout->tv_usec < 0)
      return 0;
    if (!(*result = LINUX(select, a, b, c, d, &none))) {
      sleep_for(timeout->tv_sec + timeout->tv_usec / 1000000, timeout->tv_usec % 1000000 * 1000);
      *timeout = none;
    }
    return 1;
  }
  }
  return 0;
}
