// Unwritten bytes are copied but never used, and a structure is assigned to itself: no bug.
#include <klee/klee.h>
#include <stdlib.h>
#include <string.h>

struct record { char tag; long value; char note[21]; };

static struct record relay(struct record record) { return record; }

int main(void) {
  unsigned char index;
  klee_make_symbolic(&index, 1, "index");
  struct record *records = malloc(3 * sizeof *records), first;
  first.tag = 4;
  for (int i = 0; i < 3; i++)
    records[i] = relay(first);
  records[index % 3] = records[index / 3 % 3];
  char *end = &records[2].note[21];
  int tag = records[index % 3].tag + (int)(end - records[2].note);
  free(records);
  return tag;
}
