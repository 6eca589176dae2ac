// A lock is taken twice.
#include <klee/klee.h>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

int main(void) {
  char again;
  klee_make_symbolic(&again, 1, "again");
  pthread_mutex_lock(&lock);
  if (again == 'y')
    pthread_mutex_lock(&lock); // BUG: hang
  return 0;
}
