// A thread that exits early destroys its local objects, innermost first, as it does on glibc.
#include <cassert>
#include <pthread.h>

static int order;

struct Mark {
  int digit;
  ~Mark() { order = 10 * order + digit; }
};

static void leave() {
  Mark inner{1};
  pthread_exit(&order);
}

static void *work(void *) {
  Mark outer{2};
  leave();
  return nullptr;
}

int main() {
  pthread_t thread;
  void *result;
  pthread_create(&thread, nullptr, work, nullptr);
  pthread_join(thread, &result);
  assert(result == &order);
  assert(order != 12); // BUG: assertion
}
