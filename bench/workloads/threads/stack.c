// SIZE threads each push a node on Treiber's stack, and pop one. If BROKEN, a push is a plain store.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

static struct node { struct node *next; } nodes[SIZE];
static struct node *_Atomic top;

static void *run(void *argument) {
  struct node *node = &nodes[(long)argument], *seen = top;
  do
    node->next = seen;
  while (BROKEN ? top = node, 0 : !atomic_compare_exchange_weak(&top, &seen, node));
  seen = top;
  do
    assert(seen);
  while (!atomic_compare_exchange_weak(&top, &seen, seen->next));
  return 0;
}

int main(void) {
  pthread_t threads[SIZE];
  for (long i = 0; i < SIZE; i++)
    pthread_create(&threads[i], 0, run, (void *)i);
  for (int i = 0; i < SIZE; i++)
    pthread_join(threads[i], 0);
  assert(!top);
}
