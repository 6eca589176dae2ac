// Threads whose results do not depend on the schedule.
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_key_t key;
static sem_t finished;
static long total, turn;
static atomic_long ticks, ready, destroyed;
static _Thread_local long own = 40;

static void destroy(void *value) { destroyed += (long)value; }

static void *work(void *argument) {
  long index = (long)argument;
  own += index;
  pthread_setspecific(key, (void *)(index + 1));
  for (int i = 0; i < 20000; i++) {
    ticks++;
    pthread_mutex_lock(&lock);
    total += index;
    pthread_mutex_unlock(&lock);
  }
  pthread_mutex_lock(&lock);
  while (turn != 3 - index)
    pthread_cond_wait(&changed, &lock);
  printf("turn of %ld\n", index);
  turn++;
  pthread_cond_broadcast(&changed);
  pthread_mutex_unlock(&lock);
  return (void *)own;
}

static void *detached(void *argument) {
  usleep(1000);
  ready = 1;
  sem_post(&finished);
  return argument;
}

int main(void) {
  pthread_t threads[4];
  pthread_key_create(&key, destroy);
  own = 1;
  for (long i = 0; i < 4; i++)
    pthread_create(&threads[i], NULL, work, (void *)i);
  long owns = 0;
  for (int i = 0; i < 4; i++) {
    void *result;
    pthread_join(threads[i], &result);
    owns += (long)result;
  }
  printf("%ld %ld %ld %ld %ld\n", total, (long)ticks, owns, own, (long)destroyed);

  sem_init(&finished, 0, 0);
  pthread_create(&threads[0], NULL, detached, NULL);
  pthread_detach(threads[0]);
  while (!ready) {
  }
  sem_wait(&finished);
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_nsec = 999999999;
  printf("timed out %d\n", sem_timedwait(&finished, &deadline) == -1 && errno == ETIMEDOUT);
  return 0;
}
