// Copying uninitialised bytes, and bits beside initialised ones, is no bug.
// flags: --sym-stdin 1
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct record {
  char tag;
  long value;
  unsigned low : 3, high : 5;
  bool flag;
};

static struct record pass(struct record it) { return it; }
static int compare(const void *a, const void *b) { return *(const char *)a - *(const char *)b; }

int main(void) {
  struct record *records = malloc(2 * sizeof *records);
  records[0].tag = getchar();
  records[0].low = 5;
  records[1] = pass(records[0]);
  records[1].tag = 'm';
  records = realloc(records, 3 * sizeof *records);
  qsort(records, 2, sizeof *records, compare);
  char line[32];
  snprintf(line, sizeof line, "%d", records[1].low);
  int status = strlen(line) + (records[0].tag == 'm');
  free(records);
  return status;
}
