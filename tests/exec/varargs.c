// Variable arguments of every class, in registers and beyond them.
#include "show.h"
#include <stdarg.h>

typedef float f32x4 __attribute__((vector_size(16)));
struct pair { long a, b; };
struct mixed { double x; long n; };
struct floats { float x, y, z; };
struct large { long words[5]; };
struct aligned { _Alignas(32) long words[4]; };

static void show_all(const char *kinds, va_list list) {
  for (; *kinds; kinds++)
    switch (*kinds) {
    case 'i': SHOW(va_arg(list, int)); break;
    case 'l': SHOW(va_arg(list, long)); break;
    case 'w': SHOW(va_arg(list, __int128)); break;
    case 'd': SHOW(va_arg(list, double)); break;
    case 'e': SHOW(va_arg(list, long double)); break;
    case 's': puts(va_arg(list, char *)); break;
    case 'v': SHOW(va_arg(list, f32x4)); break;
    case 'p': SHOW(va_arg(list, struct pair)); break;
    case 'm': SHOW(va_arg(list, struct mixed)); break;
    case 'f': SHOW(va_arg(list, struct floats)); break;
    case 'L': SHOW(va_arg(list, struct large)); break;
    case 'A': SHOW(va_arg(list, struct aligned)); break;
    }
}

static void twice(const char *kinds, ...) {
  va_list list, copy;
  va_start(list, kinds);
  va_copy(copy, list);
  show_all(kinds, list);
  show_all(kinds, copy);
  va_end(copy);
  va_end(list);
}

static void after_named(double x, struct large l, long double e, int a, int b, const char *kinds, ...) {
  va_list list;
  va_start(list, kinds);
  SHOW(x + l.words[4] + e + a + b);
  show_all(kinds, list);
  va_end(list);
}

int main(void) {
  struct pair p = {1, -2};
  struct mixed m = {0.5, 9};
  struct floats f = {1, 2, 3};
  struct large l = {{1, 2, 3, 4, 5}};
  struct aligned a = {{6, 7, 8, 9}};
  f32x4 v = {4, 3, 2, 1};
  __int128 w = (__int128)-5 * 0x123456789abcdef * 1000;
  twice("ilsiiiils", -1, 2L, "three", 4, 5, 6, 7, -8L, "nine");
  twice("dddddddddd", 1., 2., 3., 4., 5., 6., 7., 8., 9., 10.);
  twice("ieide", 1, 2.5L, 3, 4., 5.5L);
  twice("pppim", p, p, p, 7, m);
  twice("fmffffd", f, m, f, f, f, f, 8.);
  twice("vdvvvvvvdv", v, 1., v, v, v, v, v, v, 2., v);
  twice("LiAeL", l, 1, a, 2.L, l);
  twice("wiwiw", w, 1, w, 2, w);
  twice("iiiiwi", 1, 2, 3, 4, w, 5);
  after_named(1, l, 2, 3, 4, "dipeLi", 5., 6, p, 7.L, l, 8);
}
