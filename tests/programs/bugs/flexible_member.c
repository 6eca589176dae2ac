// A flexible array is sized in elements instead of bytes, and a structure is copied into it.
#include <klee/klee.h>
#include <stdlib.h>

struct point { int x, y, z; };
struct polygon { int count; struct point points[]; };

int main(void) {
  unsigned char count;
  klee_make_symbolic(&count, 1, "count");
  klee_assume((count >= 23) & (count <= 60));
  struct polygon *polygon = malloc(sizeof *polygon + count);
  struct point origin = {1, 2, 3};
  polygon->points[1] = origin; // BUG: out-of-bounds
  int y = polygon->points[1].y;
  free(polygon);
  return y;
}
