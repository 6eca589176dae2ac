// The engine's thread library. It runs one thread at a time, and changes threads only in `__anabranch_await`. So a lock is
// a plain word, and nothing here is atomic.
#pragma once
#define _GNU_SOURCE
#include "hooks.h"
#include "pthread_impl.h"
#include <errno.h>
#include <time.h>

// In the order of `Action` in the engine.
enum {
  AWAIT_LOCK, AWAIT_READ_LOCK, AWAIT_UNLOCK, AWAIT_READ_UNLOCK, AWAIT_WAIT, AWAIT_WAKE, AWAIT_SIGNAL, AWAIT_BROADCAST,
  AWAIT_TAKE, AWAIT_POST, AWAIT_ARRIVE, AWAIT_LEAVE, AWAIT_ONCE, AWAIT_FINISH_ONCE, AWAIT_JOIN, AWAIT_INSPECT, AWAIT_DESTROY,
  AWAIT_LIBRARY_LOCK, AWAIT_LIBRARY_UNLOCK, AWAIT_STREAM_LOCK, AWAIT_OUTPUT_LOCK, AWAIT_STREAM_UNLOCK,
};
// It never waits; it is a part of another operation; it can only succeed, and changes nothing.
enum { TRY = 1 << 8, INNER = 1 << 9, SETTLED = 1 << 10 };

// Whether the process has ever forked.
extern int __anabranch_has_forked;

struct deadline {
  const struct timespec *time;
  clockid_t clock;
};
#define NEVER ((struct deadline){0})

// Returns 0 once the word at `blocker` is zero, or else EBUSY, ETIMEDOUT, EINTR or EINVAL. A program that has only ever had
// one thread does not ask the engine.
static inline int await_once(long action, const volatile void *object, const volatile int *blocker, struct deadline deadline) {
  int waits = blocker && *blocker || (action & 0xff) == AWAIT_WAKE || action == AWAIT_LEAVE;
  if (!waits && !libc.threaded && !__anabranch_has_forked)
    return 0;
  if (deadline.time && (unsigned long)deadline.time->tv_nsec >= 1000000000) {
    if (waits)
      return EINVAL;
    deadline = NEVER;
  }
  const struct timespec *time = deadline.time && deadline.time->tv_sec < 0 ? &(struct timespec){0} : deadline.time;
  return __anabranch_await(action, (const void *)object, (const int *)blocker, time, deadline.clock);
}

// The same, but it goes on waiting after a signal's handler.
static inline int await(long action, const volatile void *object, const volatile int *blocker, struct deadline deadline) {
  int error;
  while ((error = await_once(action, object, blocker, deadline)) == EINTR)
    ;
  return error;
}

static inline void announce(long action, const volatile void *object) { await(action, object, 0, NEVER); }

static inline int own_id(void) { return __pthread_self()->tid; }

// POSIX leaves it undefined. This returns only if the bug is accepted.
static inline int misuse(const char *what, int error) {
  __anabranch_violation(INVALID_CALL, what, 0);
  return error;
}

// The kind lies where glibc's static initialisers put it.
struct mutex {
  int owner, depth, was_destroyed, unused, kind;
};
int __anabranch_lock(struct mutex *mutex, long flags, struct deadline deadline);
int __anabranch_unlock(struct mutex *mutex, long flags);
int __anabranch_wait(void *condition, struct mutex *mutex, struct deadline deadline);
