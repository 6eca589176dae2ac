// A wait for a condition may end for no reason.
#include <assert.h>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int is_ready;

static void *produce(void *unused) {
  pthread_mutex_lock(&lock);
  is_ready = 1;
  pthread_cond_signal(&changed);
  pthread_mutex_unlock(&lock);
  return 0;
}

static void consume(int unused) {
  pthread_mutex_lock(&lock);
  if (!is_ready)
    pthread_cond_wait(&changed, &lock);
  assert(is_ready); // BUG: assertion
  pthread_mutex_unlock(&lock);
}

int main(void) {
  pthread_t other;
  pthread_create(&other, 0, produce, (void *)1);
  consume(0);
  pthread_join(other, 0);
}
