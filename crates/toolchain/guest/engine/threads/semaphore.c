// Semaphores.
#include "await.h"
#include <limits.h>
#include <semaphore.h>

struct semaphore {
  int value, is_empty;
};

static int outcome(int error) { return error ? errno = error, -1 : 0; }

REPLACEABLE int sem_init(sem_t *semaphore, int is_shared, unsigned value) {
  if (value > SEM_VALUE_MAX)
    return outcome(EINVAL);
  *semaphore = (sem_t){0};
  // A branch keeps the word that the engine looks at concrete.
  *(volatile int *)semaphore = value;
  if (!value)
    ((volatile struct semaphore *)semaphore)->is_empty = 1;
  return 0;
}

static int take(sem_t *object, long flags, struct deadline deadline) {
  volatile struct semaphore *semaphore = (void *)object;
  if (!(flags & TRY))
    __pthread_testcancel();
  int error = await_once(AWAIT_TAKE | flags, semaphore, &semaphore->is_empty, deadline);
  if (error == EINTR)
    __pthread_testcancel();
  if (!error && !--semaphore->value)
    semaphore->is_empty = 1;
  return outcome(error == EBUSY ? EAGAIN : error);
}

REPLACEABLE int sem_wait(sem_t *semaphore) { return take(semaphore, 0, NEVER); }
REPLACEABLE int sem_trywait(sem_t *semaphore) { return take(semaphore, TRY, NEVER); }

REPLACEABLE int sem_timedwait(sem_t *semaphore, const struct timespec *time) {
  return take(semaphore, 0, (struct deadline){time, CLOCK_REALTIME});
}

REPLACEABLE int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *time) {
  return take(semaphore, 0, (struct deadline){time, clock});
}

REPLACEABLE int sem_post(sem_t *object) {
  struct semaphore *semaphore = (void *)object;
  announce(AWAIT_POST, semaphore);
  if (semaphore->value == SEM_VALUE_MAX)
    return outcome(EOVERFLOW);
  *semaphore = (struct semaphore){semaphore->value + 1, 0};
  return 0;
}

REPLACEABLE int sem_getvalue(sem_t *semaphore, int *value) {
  announce(AWAIT_INSPECT, semaphore);
  *value = ((struct semaphore *)semaphore)->value;
  return 0;
}
