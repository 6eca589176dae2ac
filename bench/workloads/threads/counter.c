// SIZE threads each take a lock twice. If BROKEN, the lock is let go between the read and the write.
#include <assert.h>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int total;

static void *run(void *unused) {
  for (int i = 0; i < 2; i++) {
    pthread_mutex_lock(&lock);
    int seen = total;
    if (BROKEN)
      pthread_mutex_unlock(&lock), pthread_mutex_lock(&lock);
    total = seen + 1;
    pthread_mutex_unlock(&lock);
  }
  return 0;
}

int main(void) {
  pthread_t threads[SIZE];
  for (long i = 0; i < SIZE; i++)
    pthread_create(&threads[i], 0, run, (void *)i);
  for (int i = 0; i < SIZE; i++)
    pthread_join(threads[i], 0);
  assert(total == 2 * SIZE);
}
