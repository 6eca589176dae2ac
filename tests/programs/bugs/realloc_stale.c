// A pointer into a vector is kept while the vector grows.
#include <klee/klee.h>
#include <stdlib.h>

int main(void) {
  unsigned char count;
  klee_make_symbolic(&count, 1, "count");
  int capacity = 4, *items = calloc(capacity, sizeof *items), *first = items;
  for (int i = 0; i < count % 7; i++) {
    if (i == capacity)
      items = realloc(items, (capacity *= 2) * sizeof *items);
    items[i] = i + 1;
  }
  int head = *first; // BUG: use-after-free
  free(items);
  return head;
}
