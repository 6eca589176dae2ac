// Nearly all of the time is spent in a call, whose block has a new address each time.
// flags: --sym-arg 1
#include <stdlib.h>

__attribute__((noinline)) static int checksum(int seed) {
  unsigned char *scratch = malloc(200);
  int sum = 0;
  for (int i = 0; i < 200; i++) scratch[i] = seed + i;
  for (int i = 0; i < 200; i++) sum += scratch[i];
  free(scratch);
  return sum;
}

int main(int argc, char **argv) {
  if (argv[1][0] != '#') return 0;
  while (checksum(argc) != 0) { // BUG: hang
  }
}
