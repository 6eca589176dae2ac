// A producer and a consumer pass SIZE items through two slots. If BROKEN, the consumer does not check again after a wait.
#include <assert.h>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int slots[2], produced, consumed;

static void *run(void *is_producer) {
  for (int item = 1; item <= SIZE; item++) {
    pthread_mutex_lock(&lock);
    while (produced - consumed == (is_producer ? 2 : 0)) {
      pthread_cond_wait(&changed, &lock);
      if (BROKEN && !is_producer)
        break;
    }
    if (is_producer)
      slots[produced++ % 2] = item;
    else
      assert(slots[consumed++ % 2] == item);
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&lock);
  }
  return 0;
}

int main(void) {
  pthread_t threads[2];
  for (long i = 0; i < 2; i++)
    pthread_create(&threads[i], 0, run, (void *)i);
  for (int i = 0; i < 2; i++)
    pthread_join(threads[i], 0);
}
