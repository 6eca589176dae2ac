// A bug in a second thread. Other schedules are not explored, so the run is incomplete.
// complete: no
#include <klee/klee.h>
#include <pthread.h>

static void *divide(void *divisor) {
  return (void *)(100L / (*(char *)divisor - 'q')); // BUG: division-by-zero
}

int main(void) {
  char divisor;
  pthread_t thread;
  void *result;
  klee_make_symbolic(&divisor, 1, "divisor");
  pthread_create(&thread, NULL, divide, &divisor);
  pthread_join(thread, &result);
  return result == NULL;
}
