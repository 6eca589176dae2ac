// The bound on preemptions cuts the schedule that fails.
// flags: --preemptions 0
// incomplete: thread-schedules
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

static atomic_int seats = 1;

static void *book(void *unused) {
  if (seats > 0)
    seats--;
  return 0;
}

int main(void) {
  pthread_t other;
  pthread_create(&other, 0, book, (void *)1);
  book(0);
  pthread_join(other, 0);
  assert(seats == 0);
}
