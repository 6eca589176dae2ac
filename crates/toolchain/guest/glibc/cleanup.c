// What glibc's pthread_cleanup_push expands to in C: a setjmp, to which an ending thread returns to run the handler.
#include "hooks.h"
#include "pthread_impl.h"
#include <setjmp.h>

struct handler {
  long place[9];
  // Four words that glibc keeps for itself.
  struct __ptcb link;
};

static void return_to(void *handler) { longjmp(handler, 1); }

REPLACEABLE void __pthread_register_cancel(struct handler *handler) {
  _pthread_cleanup_push(&handler->link, return_to, handler);
}

REPLACEABLE void __pthread_unregister_cancel(struct handler *handler) { _pthread_cleanup_pop(&handler->link, 0); }

REPLACEABLE _Noreturn void __pthread_unwind_next(struct handler *handler) { pthread_exit(__pthread_self()->result); }
