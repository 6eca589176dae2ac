// What the engine answers in another way than a native run.
#define _GNU_SOURCE
#include "hooks.h"
#include "pthread_impl.h"

int __anabranch_is_replay(void) { return 0; }

REPLACEABLE int pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes) {
  if (thread != __pthread_self())
    __anabranch_unsupported("pthread_getattr_np of another thread");
  *attributes = (pthread_attr_t){0};
  attributes->_a_detach = thread->detach_state >= DT_DETACHED;
  attributes->_a_guardsize = thread->guard_size;
  attributes->_a_stackaddr = __anabranch_stack_start();
  attributes->_a_stacksize = __anabranch_stack_size();
  return 0;
}
