// Open addressing with symbolic keys: the probe does not wrap around.
#include <klee/klee.h>
#include <stdlib.h>

struct slot { unsigned key; int used; };

static void insert(struct slot *slots, unsigned key) {
  unsigned at = key * 2654435761u >> 28;
  while (slots[at].used && slots[at].key != key) // BUG: out-of-bounds
    at++;
  slots[at] = (struct slot){key, 1};
}

int main(void) {
  unsigned keys[3];
  klee_make_symbolic(keys, sizeof keys, "keys");
  struct slot *slots = calloc(16, sizeof *slots);
  for (int i = 0; i < 3; i++)
    insert(slots, keys[i]);
  return slots[0].used;
}
