// The processor allows this load, so it is a bug only on request.
// flags: --sym-stdin 1 --check alignment
#include <stdio.h>

static int number_at(const char *place) { return *(const int *)place; } // BUG: misaligned-access

int main(void) {
  _Alignas(4) char bytes[8] = {0};
  return number_at(bytes + (getchar() & 1));
}
