// Pointers that leave their object and come back, or travel as integers and bytes: no bug.
#include <klee/klee.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
  unsigned char key;
  klee_make_symbolic(&key, 1, "key");
  int *values = calloc(8, sizeof *values), *others = calloc(8, sizeof *others);
  int *from_one = values - 1;
  from_one[key % 8 + 1] = 5;
  uintptr_t link = (uintptr_t)values ^ (uintptr_t)others;
  ((int *)(link ^ (uintptr_t)values))[key / 32] = 6;
  int *copy;
  for (size_t i = 0; i < sizeof copy; i++)
    ((char *)&copy)[i] = ((char *)&values)[i];
  char *raw = malloc(64 + 15), *aligned = (char *)(((uintptr_t)raw + 15) & ~(uintptr_t)15);
  aligned[key % 64] = 1;
  memcpy(others + 8, values + 8, 0);
  int result = copy[2] + others[3];
  free(raw);
  free(others);
  free(copy);
  return result;
}
