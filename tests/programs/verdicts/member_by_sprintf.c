// sprintf and strcat stay inside a member too, and memset may cover the whole structure.
// flags: --sym-stdin 1
#include <stdio.h>
#include <string.h>

struct entry {
  char key[3], rest[13];
};

int main(void) {
  struct entry it;
  int c = getchar();
  memset(it.key, 0, sizeof it);
  if (c == 's')
    sprintf(it.key, "%d", c); // BUG: out-of-bounds
  if (c == 'c')
    strcpy(it.key, "ab"), strcat(it.key, "c"); // BUG: out-of-bounds
  return it.rest[0];
}
