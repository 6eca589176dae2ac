// A structure's padding must not reach a file.
#include <stdio.h>

int main(void) {
  struct {
    char tag;
    int value;
  } record;
  record.tag = record.value = 1;
  fwrite(&record, sizeof record, 1, fopen("out", "w")); // BUG: uninitialized
}
