// The signal can come before the wait.
#include <assert.h>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

static void *notify(void *unused) { return pthread_cond_signal(&changed), NULL; }

static void await(int unused) {
  pthread_mutex_lock(&lock);
  pthread_cond_wait(&changed, &lock); // BUG: hang
  pthread_mutex_unlock(&lock);
}

int main(void) {
  pthread_t other;
  pthread_create(&other, 0, notify, (void *)1);
  await(0);
  pthread_join(other, 0);
}
