// Joining a thread, and running something once.
#include "await.h"
#include <sys/mman.h>

static int join(pthread_t thread, void **result, long flags, struct deadline deadline) {
  if (thread->detach_state >= DT_DETACHED)
    return misuse("join of a thread that is detached", EINVAL);
  if (thread == __pthread_self())
    return EDEADLK;
  int error;
  do
    __pthread_testcancel();
  while ((error = await_once(AWAIT_JOIN | flags, thread, &thread->detach_state, deadline)) == EINTR);
  if (error)
    return error;
  // Natively, the thread is on its stack until the kernel has released the list of threads for it.
  __tl_sync(thread);
  if (result)
    *result = thread->result;
  if (thread->map_base)
    __munmap(thread->map_base, thread->map_size);
  return 0;
}

int __pthread_join(pthread_t thread, void **result) { return join(thread, result, 0, NEVER); }
weak_alias(__pthread_join, pthread_join);

REPLACEABLE int pthread_tryjoin_np(pthread_t thread, void **result) { return join(thread, result, TRY, NEVER); }

REPLACEABLE int pthread_timedjoin_np(pthread_t thread, void **result, const struct timespec *time) {
  return join(thread, result, 0, (struct deadline){time, CLOCK_REALTIME});
}


enum { DONE = 1, RUNNING = 2 };

static void give_up(void *once) { __anabranch_unsupported("a thread that ends inside pthread_once"); }

int __pthread_once(pthread_once_t *once, void (*function)(void)) {
  // A thread that finds it running waits at a second scheduling point, so every call has two.
  announce(AWAIT_ONCE | (*once == DONE ? SETTLED : 0), once);
  announce(AWAIT_LEAVE | (*once == RUNNING ? 0 : SETTLED), once);
  if (*once == DONE)
    return 0;
  *once = RUNNING;
  pthread_cleanup_push(give_up, once);
  function();
  pthread_cleanup_pop(0);
  *once = DONE;
  announce(AWAIT_FINISH_ONCE | INNER, once);
  announce(AWAIT_BROADCAST | INNER, once);
  return 0;
}
weak_alias(__pthread_once, pthread_once);
