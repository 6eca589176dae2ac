// Release and acquire order the data behind a flag, and so do fences. A relaxed flag does not.
#include <anabranch.h>
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

static atomic_int is_sent;
static int kind, ordered, unordered;

static void *send(void *unused) {
  ordered = unordered = 7;
  if (kind == 1)
    atomic_thread_fence(memory_order_release);
  atomic_store_explicit(&is_sent, 1, kind == 0 ? memory_order_release : memory_order_relaxed);
  return 0;
}

static void receive(int unused) {
  while (!atomic_load_explicit(&is_sent, kind == 0 ? memory_order_acquire : memory_order_relaxed))
    ;
  if (kind == 1)
    atomic_thread_fence(memory_order_acquire);
  if (kind == 0 || kind == 1)
    assert(ordered == 7);
  else
    assert(unordered == 7); // BUG: data-race
}

int main(void) {
  pthread_t other;
  kind = anabranch_int("kind");
  pthread_create(&other, 0, send, (void *)1);
  receive(0);
  pthread_join(other, 0);
}
