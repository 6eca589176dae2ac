// Two threads each pass SIZE times through Peterson's lock. If BROKEN, its two stores are in the wrong order.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

static atomic_int wants[2], turn;
static int passes;

static void *run(void *argument) {
  long me = (long)argument;
  for (int i = 0; i < SIZE; i++) {
    if (BROKEN)
      turn = !me, wants[me] = 1;
    else
      wants[me] = 1, turn = !me;
    while (wants[!me] && turn != me)
      ;
    passes++;
    wants[me] = 0;
  }
  return 0;
}

int main(void) {
  pthread_t threads[2];
  for (long i = 0; i < 2; i++)
    pthread_create(&threads[i], 0, run, (void *)i);
  for (int i = 0; i < 2; i++)
    pthread_join(threads[i], 0);
  assert(passes == 2 * SIZE);
}
