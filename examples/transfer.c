// Two threads move money between accounts in opposite directions.
#include <pthread.h>

struct account {
  pthread_mutex_t lock;
  int balance;
};

static struct account checking = {PTHREAD_MUTEX_INITIALIZER, 100}, savings = {PTHREAD_MUTEX_INITIALIZER, 100};

static void transfer(struct account *from, struct account *to, int amount) {
  pthread_mutex_lock(&from->lock);
  pthread_mutex_lock(&to->lock); // BUG: hang
  from->balance -= amount;
  to->balance += amount;
  pthread_mutex_unlock(&to->lock);
  pthread_mutex_unlock(&from->lock);
}

static void *withdraw(void *unused) {
  transfer(&savings, &checking, 30);
  return unused;
}

int main(void) {
  pthread_t other;
  pthread_create(&other, 0, withdraw, 0);
  transfer(&checking, &savings, 10);
  pthread_join(other, 0);
}
