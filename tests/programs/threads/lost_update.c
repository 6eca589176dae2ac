// Two increments without a lock.
#include <assert.h>
#include <pthread.h>

static int total;

static void *add(void *unused) {
  total++; // BUG: data-race
  return 0;
}

int main(void) {
  pthread_t other;
  pthread_create(&other, 0, add, (void *)1);
  add(0);
  pthread_join(other, 0);
}
