// One input and one schedule together make a deadlock.
#include <anabranch.h>
#include <assert.h>
#include <pthread.h>

static pthread_mutex_t from = PTHREAD_MUTEX_INITIALIZER, to = PTHREAD_MUTEX_INITIALIZER;
static int is_refund;

static void *transfer(void *is_other) {
  int swaps = is_other && is_refund;
  pthread_mutex_lock(swaps ? &to : &from);
  pthread_mutex_lock(swaps ? &from : &to); // BUG: hang
  pthread_mutex_unlock(&from);
  pthread_mutex_unlock(&to);
  return 0;
}

int main(void) {
  pthread_t other;
  is_refund = anabranch_int("amount") == -250;
  pthread_create(&other, 0, transfer, (void *)1);
  transfer(0);
  pthread_join(other, 0);
}
