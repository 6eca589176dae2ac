// SIZE philosophers each eat once. If BROKEN, all take their left fork first.
#include <assert.h>
#include <pthread.h>

static pthread_mutex_t forks[SIZE];
static int uses[SIZE];

static void *run(void *argument) {
  long left = (long)argument, right = (left + 1) % SIZE;
  long first = BROKEN || left < right ? left : right, second = left + right - first;
  pthread_mutex_lock(&forks[first]);
  pthread_mutex_lock(&forks[second]);
  uses[first]++, uses[second]++;
  pthread_mutex_unlock(&forks[second]);
  pthread_mutex_unlock(&forks[first]);
  return 0;
}

int main(void) {
  pthread_t threads[SIZE];
  for (long i = 0; i < SIZE; i++)
    pthread_create(&threads[i], 0, run, (void *)i);
  for (int i = 0; i < SIZE; i++)
    pthread_join(threads[i], 0);
  assert(uses[0] == 2);
}
