// Three threads each take a lock twice, which has 90 orders.
// paths: 90
// flags: --mode exe --merge none
#include <assert.h>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int total;

static void *add(void *unused) {
  for (int i = 0; i < 2; i++) {
    pthread_mutex_lock(&lock);
    total++;
    pthread_mutex_unlock(&lock);
  }
  return 0;
}

int main(void) {
  pthread_t threads[3];
  for (int i = 0; i < 3; i++)
    pthread_create(threads + i, 0, add, 0);
  for (int i = 0; i < 3; i++)
    pthread_join(threads[i], 0);
  assert(total == 6);
}
