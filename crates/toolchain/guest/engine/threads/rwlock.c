// Read-write locks. As in glibc, a reader does not give way to a writer that waits.
#include "await.h"

struct rwlock {
  int writer, holders;
};

static int take(pthread_rwlock_t *object, long action, const struct timespec *time, clockid_t clock) {
  struct rwlock *lock = (void *)object;
  int writes = (action & ~TRY) == AWAIT_LOCK;
  if (lock->writer == own_id())
    return announce(AWAIT_INSPECT | SETTLED, lock), action & TRY ? EBUSY : EDEADLK;
  int error = await(action, lock, writes ? &lock->holders : &lock->writer, (struct deadline){time, clock});
  if (!error)
    *lock = (struct rwlock){writes ? own_id() : 0, lock->holders + 1};
  return error;
}

#define FORMS(kind, action)                                                                                            \
  REPLACEABLE int pthread_rwlock_##kind(pthread_rwlock_t *lock) { return take(lock, action, 0, 0); }                   \
  REPLACEABLE int pthread_rwlock_try##kind(pthread_rwlock_t *lock) { return take(lock, action | TRY, 0, 0); }          \
  REPLACEABLE int pthread_rwlock_timed##kind(pthread_rwlock_t *lock, const struct timespec *time) {                    \
    return take(lock, action, time, CLOCK_REALTIME);                                                                   \
  }                                                                                                                    \
  REPLACEABLE int pthread_rwlock_clock##kind(pthread_rwlock_t *lock, clockid_t clock, const struct timespec *time) {   \
    return take(lock, action, time, clock);                                                                            \
  }                                                                                                                    \
  int __pthread_rwlock_##kind(pthread_rwlock_t *lock) { return 0; }

// The names with underscores guard the table of keys, which no thread uses across a scheduling point.
FORMS(rdlock, AWAIT_READ_LOCK)
FORMS(wrlock, AWAIT_LOCK)
int __pthread_rwlock_unlock(pthread_rwlock_t *lock) { return 0; }

REPLACEABLE int pthread_rwlock_unlock(pthread_rwlock_t *object) {
  struct rwlock *lock = (void *)object;
  announce(lock->writer ? AWAIT_UNLOCK : AWAIT_READ_UNLOCK, lock);
  if (!lock->holders || lock->writer && lock->writer != own_id())
    return misuse("unlock of a read-write lock that the thread does not hold", EPERM);
  *lock = (struct rwlock){0, lock->holders - 1};
  return 0;
}
