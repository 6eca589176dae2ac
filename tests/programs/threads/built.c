// A program from `anabranch cc` is held to its schedule too.
// cc: -O0
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

static atomic_int seats = 1;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *book(void *unused) {
  if (seats > 0) {
    pthread_mutex_lock(&lock);
    seats--;
    pthread_mutex_unlock(&lock);
  }
  return 0;
}

int main(void) {
  pthread_t other;
  pthread_create(&other, 0, book, (void *)1);
  book(0);
  pthread_join(other, 0);
  assert(seats == 0); // BUG: assertion
}
