// A short sleep does not put two threads in order.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_int is_started;

static void *start(void *unused) { return is_started = 1, NULL; }

static void use(int unused) {
  usleep(100000);
  assert(is_started); // BUG: assertion
}

int main(void) {
  pthread_t other;
  pthread_create(&other, 0, start, (void *)1);
  use(0);
  pthread_join(other, 0);
}
