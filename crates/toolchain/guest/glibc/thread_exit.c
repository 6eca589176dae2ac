// The destructors of thread-local objects. They run when their thread ends, or first of all when it calls exit.
#include "hooks.h"
#include <pthread.h>
#include <stdlib.h>

struct destructor {
  void (*function)(void *), *object;
  struct destructor *next;
};

static _Thread_local struct destructor *newest;
static pthread_key_t key;

// Not weak, since it takes the place of the empty one in exit.
void __run_thread_destructors(void) {
  while (newest) {
    struct destructor current = *newest;
    free(newest);
    newest = current.next;
    current.function(current.object);
  }
}

static void thread_ends(void *unused) { __run_thread_destructors(); }
static void create_key(void) { pthread_key_create(&key, thread_ends); }

REPLACEABLE int __cxa_thread_atexit_impl(void (*function)(void *), void *object, void *library) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  struct destructor *added = malloc(sizeof *added);
  if (!added)
    return -1;
  *added = (struct destructor){function, object, newest};
  newest = added;
  pthread_once(&once, create_key);
  return pthread_setspecific(key, &key);
}
