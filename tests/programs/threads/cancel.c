// A cancelled thread runs its cleanup handler, whether it is waiting yet or not, and is gone once it is joined.
// incomplete: thread-schedules
#include <assert.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static sem_t started;
static int ends[2];

static void unlock(void *mutex) { pthread_mutex_unlock(mutex); }

static void *work(void *reads) {
  pthread_mutex_lock(&lock);
  pthread_cleanup_push(unlock, &lock);
  sem_post(&started);
  for (char byte;;)
    reads ? read(ends[0], &byte, 1) : pthread_cond_wait(&never, &lock);
  pthread_cleanup_pop(1);
}

int main(void) {
  pipe(ends);
  sem_init(&started, 0, 0);
  for (long reads = 0; reads < 2; reads++) {
    pthread_t thread;
    void *result;
    pthread_create(&thread, 0, work, (void *)reads);
    sem_wait(&started);
    pthread_cancel(thread);
    pthread_join(thread, &result);
    assert(result == PTHREAD_CANCELED && pthread_mutex_trylock(&lock) == 0);
    pthread_mutex_unlock(&lock);
  }
}
