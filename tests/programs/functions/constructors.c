// An object comes from its constructor, so no index is out of its range. A failure while it is prepared is not reported.
// flags: --function ring_take --calls 3
#include <assert.h>

struct ring {
  int slots[2];
  unsigned first, count;
};

void ring_init(struct ring *r) { r->first = r->count = 0; }

void ring_put(struct ring *r, int value) {
  assert(r->count < 2);
  r->slots[(r->first + r->count++) % 2] = value;
}

int ring_take(struct ring *r) {
  if (!r->count)
    return 0;
  int value = r->slots[r->first];
  r->first = (r->first + 1) % 2, r->count--;
  return r->count == 1 ? 100 / (value | r->first >> 1) : value; // BUG: division-by-zero
}
