// Two threads write to one array, and meet only for one pair of inputs.
// numbers: any
#include <anabranch.h>
#include <assert.h>
#include <pthread.h>

static char slots[200];
static unsigned indices[2];

static void *mark(void *argument) {
  slots[indices[argument != 0]] = 1; // BUG: data-race
  return 0;
}

int main(void) {
  pthread_t other;
  indices[0] = anabranch_unsigned("a") % 100;
  indices[1] = 99 + anabranch_unsigned("b") % 100;
  pthread_create(&other, 0, mark, (void *)1);
  mark(0);
  pthread_join(other, 0);
}
