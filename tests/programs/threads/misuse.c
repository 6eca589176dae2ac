// What POSIX leaves undefined for a mutex.
#include <anabranch.h>
#include <assert.h>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *release(void *unused) {
  pthread_mutex_unlock(&lock); // BUG: invalid-call
  return 0;
}

int main(void) {
  pthread_t other;
  pthread_mutex_lock(&lock);
  switch (anabranch_int("kind")) {
  case 0:
    pthread_create(&other, 0, release, 0);
    return pthread_join(other, 0);
  case 1:
    return pthread_mutex_destroy(&lock); // BUG: invalid-call
  case 2:
    return pthread_mutex_lock(&lock); // BUG: hang
  }
}
