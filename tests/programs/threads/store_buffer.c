// With release and acquire a load may pass the stores before it, so the same lock is never proved right.
// incomplete: thread-schedules
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

static atomic_int wants[2], turn;
static int inside;

static void *enter(void *argument) {
  int me = argument != 0;
  atomic_store_explicit(&wants[me], 1, memory_order_release);
  atomic_store_explicit(&turn, !me, memory_order_release);
  while (atomic_load_explicit(&wants[!me], memory_order_acquire) && atomic_load_explicit(&turn, memory_order_acquire) != me)
    ;
  inside++;
  atomic_store_explicit(&wants[me], 0, memory_order_release);
  return 0;
}

int main(void) {
  pthread_t other;
  pthread_create(&other, 0, enter, (void *)1);
  enter(0);
  pthread_join(other, 0);
  assert(inside == 2);
}
