// Conditions and barriers. The engine keeps their waiters, so one that has been woken never touches the object again.
#include "await.h"

int __anabranch_wait(void *condition, struct mutex *mutex, struct deadline deadline) {
  if (deadline.time && (unsigned long)deadline.time->tv_nsec >= 1000000000)
    return EINVAL;
  __pthread_testcancel();
  announce(AWAIT_WAIT, condition);
  if (mutex->owner != own_id())
    return mutex->kind == PTHREAD_MUTEX_NORMAL ? misuse("wait for a condition without its mutex", EPERM) : EPERM;
  __anabranch_unlock(mutex, INNER);
  int error = await_once(AWAIT_WAKE, condition, 0, deadline);
  __anabranch_lock(mutex, 0, NEVER);
  if (error == EINTR)
    __pthread_testcancel();
  return error == ETIMEDOUT ? error : 0;
}

REPLACEABLE int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
  return __anabranch_wait(condition, (void *)mutex, NEVER);
}

REPLACEABLE int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *time) {
  return __anabranch_wait(condition, (void *)mutex, (struct deadline){time, condition->_c_clock});
}

REPLACEABLE int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock,
                                       const struct timespec *time) {
  return __anabranch_wait(condition, (void *)mutex, (struct deadline){time, clock});
}

REPLACEABLE int pthread_cond_signal(pthread_cond_t *condition) { return announce(AWAIT_SIGNAL, condition), 0; }
REPLACEABLE int pthread_cond_broadcast(pthread_cond_t *condition) { return announce(AWAIT_BROADCAST, condition), 0; }
REPLACEABLE int pthread_cond_destroy(pthread_cond_t *condition) { return announce(AWAIT_DESTROY | INNER, condition), 0; }

struct barrier {
  unsigned count, arrived;
};

REPLACEABLE int pthread_barrier_init(pthread_barrier_t *barrier, const pthread_barrierattr_t *attributes, unsigned count) {
  if (count - 1 >= INT_MAX)
    return EINVAL;
  *(struct barrier *)barrier = (struct barrier){count, 0};
  return 0;
}

REPLACEABLE int pthread_barrier_destroy(pthread_barrier_t *barrier) { return 0; }

REPLACEABLE int pthread_barrier_wait(pthread_barrier_t *object) {
  struct barrier *barrier = (void *)object;
  announce(AWAIT_ARRIVE, barrier);
  if (++barrier->arrived < barrier->count)
    return announce(AWAIT_LEAVE, barrier), 0;
  barrier->arrived = 0;
  announce(AWAIT_BROADCAST | INNER, barrier);
  announce(AWAIT_LEAVE | SETTLED, barrier);
  return PTHREAD_BARRIER_SERIAL_THREAD;
}
