// Each primitive orders what it should, under every schedule.
// lines: all
#include <anabranch.h>
#include <assert.h>
#include <pthread.h>
#include <errno.h>
#include <semaphore.h>
#include <stdio.h>
#include <threads.h>
#include <time.h>

static sem_t full;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_barrier_t barrier;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_spinlock_t spin;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static mtx_t nested;
static int kind, value, slots[2];

static void set_up(void) { value = 7; }

static void *work(void *argument) {
  int id = argument != 0;
  struct timespec later = {time(0) + 60};
  if (kind == 0 && id) {
    value = 7;
    sem_post(&full);
  } else if (kind == 0) {
    sem_wait(&full);
  } else if (kind == 1) {
    id ? pthread_rwlock_wrlock(&table) : pthread_rwlock_rdlock(&table);
    printf("%d\n", id ? value = 7 : value);
    pthread_rwlock_unlock(&table);
  } else if (kind == 2) {
    slots[id] = 7;
    if (pthread_barrier_wait(&barrier) == PTHREAD_BARRIER_SERIAL_THREAD)
      value = slots[!id];
  } else if (kind == 3) {
    pthread_once(&once, set_up);
    assert(value == 7);
  } else if (kind == 4) {
    pthread_spin_lock(&spin);
    value += 3 + id;
    pthread_spin_unlock(&spin);
  } else if (kind == 5) {
    mtx_lock(&nested), mtx_lock(&nested);
    value += 3 + id;
    mtx_unlock(&nested), mtx_unlock(&nested);
  } else {
    pthread_mutex_lock(&lock);
    if (id)
      value = 7, pthread_cond_broadcast(&changed);
    while (!value)
      assert(pthread_cond_timedwait(&changed, &lock, &later) != ETIMEDOUT);
    pthread_mutex_unlock(&lock);
  }
  return 0;
}

int main(void) {
  pthread_t other;
  kind = anabranch_int("kind");
  sem_init(&full, 0, 0);
  pthread_barrier_init(&barrier, 0, 2);
  pthread_spin_init(&spin, 0);
  mtx_init(&nested, mtx_plain | mtx_recursive);
  pthread_create(&other, 0, work, (void *)1);
  work(0);
  pthread_join(other, 0);
  assert(value == 7);
}
