// Nothing ever sets the flag.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

static atomic_int is_done, other_flag;

static void *finish(void *unused) { return other_flag = 1, NULL; }

static void await(int unused) {
  while (!is_done) // BUG: hang
    ;
}

int main(void) {
  pthread_t other;
  pthread_create(&other, 0, finish, (void *)1);
  await(0);
  pthread_join(other, 0);
}
