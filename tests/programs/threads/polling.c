// A thread that polls under a lock, and sleeps in between, waits.
#include <assert.h>
#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int is_done;

static void *finish(void *unused) {
  sleep(3);
  pthread_mutex_lock(&lock);
  is_done = 1;
  pthread_mutex_unlock(&lock);
  return 0;
}

static void await(int unused) {
  for (int seen = 0; !seen; usleep(1000)) {
    pthread_mutex_lock(&lock);
    seen = is_done;
    pthread_mutex_unlock(&lock);
  }
}

int main(void) {
  pthread_t other;
  pthread_create(&other, 0, finish, (void *)1);
  await(0);
  pthread_join(other, 0);
}
