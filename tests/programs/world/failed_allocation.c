// The path for a failed allocation frees twice.
// flags: --max-fail 1
// lines: all
#include <stdlib.h>
#include <string.h>

int main(void) {
  char *key = strdup("key"), *value = key ? malloc(8) : 0;
  if (key && !value)
    free(key);
  free(value);
  free(key); // BUG: double-free
}
