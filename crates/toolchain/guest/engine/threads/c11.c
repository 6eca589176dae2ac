// The mutexes and conditions of <threads.h>.
#include "await.h"
#include <threads.h>

static int outcome(int error) {
  return !error ? thrd_success : error == EBUSY ? thrd_busy : error == ETIMEDOUT ? thrd_timedout : thrd_error;
}

REPLACEABLE int mtx_init(mtx_t *mutex, int kind) {
  *mutex = (mtx_t){0};
  ((struct mutex *)mutex)->kind = kind & mtx_recursive ? PTHREAD_MUTEX_RECURSIVE : PTHREAD_MUTEX_NORMAL;
  return thrd_success;
}

REPLACEABLE int mtx_lock(mtx_t *mutex) { return outcome(__anabranch_lock((void *)mutex, 0, NEVER)); }
REPLACEABLE int mtx_trylock(mtx_t *mutex) { return outcome(__anabranch_lock((void *)mutex, TRY, NEVER)); }
REPLACEABLE int mtx_unlock(mtx_t *mutex) { return outcome(__anabranch_unlock((void *)mutex, 0)); }

REPLACEABLE int mtx_timedlock(mtx_t *mutex, const struct timespec *time) {
  return outcome(__anabranch_lock((void *)mutex, 0, (struct deadline){time, CLOCK_REALTIME}));
}

REPLACEABLE int cnd_signal(cnd_t *condition) { return announce(AWAIT_SIGNAL, condition), thrd_success; }
REPLACEABLE int cnd_broadcast(cnd_t *condition) { return announce(AWAIT_BROADCAST, condition), thrd_success; }
REPLACEABLE int cnd_wait(cnd_t *condition, mtx_t *mutex) { return outcome(__anabranch_wait(condition, (void *)mutex, NEVER)); }

REPLACEABLE int cnd_timedwait(cnd_t *condition, mtx_t *mutex, const struct timespec *time) {
  return outcome(__anabranch_wait(condition, (void *)mutex, (struct deadline){time, CLOCK_REALTIME}));
}
