// A structure that is aligned to 16 travels in any two registers, but is aligned once it is on the stack.
#include <stdarg.h>
#include <stdio.h>

struct pair { long low, high; } __attribute__((aligned(16)));
struct mixed { double real; long whole; } __attribute__((aligned(16)));

static void show(int fillers, double unused, ...) {
  va_list list;
  va_start(list, unused);
  long sum = 0;
  while (fillers--)
    sum += va_arg(list, int);
  struct pair pair = va_arg(list, struct pair);
  sum += va_arg(list, int);
  struct mixed mixed = va_arg(list, struct mixed);
  __int128 wide = va_arg(list, __int128);
  printf("%ld %ld %ld %g %ld %ld\n", sum, pair.low, pair.high, mixed.real, mixed.whole, (long)(wide >> 64));
  va_end(list);
}

int main(void) {
  struct pair pair = {10, 20};
  struct mixed mixed = {1.5, 30};
  __int128 wide = (__int128)40 << 64;
  show(0, 0, pair, 100, mixed, wide);
  show(1, 0, 1, pair, 100, mixed, wide);
  show(3, 0, 1, 2, 3, pair, 100, mixed, wide);
  show(5, 0, 1, 2, 3, 4, 5, pair, 100, mixed, wide);
  show(6, 0, 1, 2, 3, 4, 5, 6, pair, 100, mixed, wide);
}
