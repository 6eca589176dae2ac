// Mutexes and spin locks. forcing/threads.c has the same messages for misuse.
#include "await.h"

int __anabranch_has_forked;

int __anabranch_lock(struct mutex *mutex, long flags, struct deadline deadline) {
  if (mutex->was_destroyed)
    return misuse("lock of a mutex that was destroyed", EINVAL);
  int is_own = mutex->owner == own_id();
  if (is_own && mutex->kind != PTHREAD_MUTEX_NORMAL) {
    int is_recursive = mutex->kind == PTHREAD_MUTEX_RECURSIVE;
    announce(is_recursive ? AWAIT_LOCK | SETTLED : AWAIT_INSPECT | SETTLED, mutex);
    mutex->depth += is_recursive;
    return is_recursive ? 0 : flags & TRY ? EBUSY : EDEADLK;
  }
  int error = await(AWAIT_LOCK | flags, mutex, &mutex->owner, deadline);
  if (!error && mutex->was_destroyed)
    return misuse("lock of a mutex that was destroyed", EINVAL);
  if (!error)
    mutex->owner = own_id();
  return error;
}

int __anabranch_unlock(struct mutex *mutex, long flags) {
  // The child of a fork may unlock what its parent has locked.
  int is_inherited = mutex->owner && __anabranch_has_forked && !libc.threads_minus_1 && mutex->kind == PTHREAD_MUTEX_NORMAL;
  if (mutex->owner != own_id() && !is_inherited) {
    announce(AWAIT_INSPECT | SETTLED | flags, mutex);
    if (mutex->kind != PTHREAD_MUTEX_NORMAL)
      return EPERM;
    return misuse(mutex->owner ? "unlock of a mutex that another thread holds" : "unlock of a mutex that is not locked", EPERM);
  }
  announce(AWAIT_UNLOCK | flags, mutex);
  if (mutex->depth)
    mutex->depth--;
  else
    mutex->owner = 0;
  return 0;
}

REPLACEABLE int pthread_mutex_init(pthread_mutex_t *mutex, const pthread_mutexattr_t *attributes) {
  enum { KIND = 3, ROBUST = 4 };
  if (attributes && attributes->__attr & ROBUST)
    __anabranch_unsupported("a robust mutex");
  *mutex = (pthread_mutex_t){0};
  ((struct mutex *)mutex)->kind = attributes ? attributes->__attr & KIND : 0;
  return 0;
}

REPLACEABLE int pthread_mutex_destroy(pthread_mutex_t *object) {
  struct mutex *mutex = (void *)object;
  announce(AWAIT_DESTROY, mutex);
  if (mutex->owner)
    return misuse("destruction of a mutex that is locked", EBUSY);
  mutex->was_destroyed = 1;
  return 0;
}

REPLACEABLE int pthread_mutex_lock(pthread_mutex_t *mutex) { return __anabranch_lock((void *)mutex, 0, NEVER); }
REPLACEABLE int pthread_mutex_trylock(pthread_mutex_t *mutex) { return __anabranch_lock((void *)mutex, TRY, NEVER); }
REPLACEABLE int pthread_mutex_unlock(pthread_mutex_t *mutex) { return __anabranch_unlock((void *)mutex, 0); }

REPLACEABLE int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *time) {
  return __anabranch_lock((void *)mutex, 0, (struct deadline){time, CLOCK_REALTIME});
}

REPLACEABLE int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock, const struct timespec *time) {
  return __anabranch_lock((void *)mutex, 0, (struct deadline){time, clock});
}

static int take_spin_lock(pthread_spinlock_t *lock, long flags) {
  int error = await(AWAIT_LOCK | flags, lock, lock, NEVER);
  if (!error)
    *lock = own_id();
  return error;
}

REPLACEABLE int pthread_spin_lock(pthread_spinlock_t *lock) { return take_spin_lock(lock, 0); }
REPLACEABLE int pthread_spin_trylock(pthread_spinlock_t *lock) { return take_spin_lock(lock, TRY); }

REPLACEABLE int pthread_spin_unlock(pthread_spinlock_t *lock) {
  announce(AWAIT_UNLOCK, lock);
  return *lock = 0;
}
