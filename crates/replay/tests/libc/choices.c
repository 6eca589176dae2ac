// What the standard leaves to the library, and programs commonly show.
#include <ctype.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int by_tens(const void *left, const void *right) {
  const int *a = left, *b = right;
  printf("%d?%d ", *a, *b);
  return *a / 10 - *b / 10;
}

int main(void) {
  printf("%d %ld\n", rand(), random());
  for (unsigned seed = 0; seed < 0xf0000000; seed = seed * 3 + 1) {
    srand(seed);
    printf("%d\n", rand());
  }
  static int state[64];
  for (size_t size = 8; size <= sizeof state; size *= 2) {
    char *old = initstate(7, (char *)state, size);
    printf("%ld\n", random());
    setstate(old);
    printf("%ld\n", random());
  }

  for (int c = -128; c < 256; c++) {
    printf("%d %d %d %d %d %d ", isalnum(c), isalpha(c), isblank(c), iscntrl(c), isdigit(c), isgraph(c));
    printf("%d %d %d %d %d %d ", islower(c), isprint(c), ispunct(c), isspace(c), isupper(c), isxdigit(c));
    printf("%d %d %s\n", tolower(c), toupper(c), strerror(c));
  }

  printf("%d\n", puts("text"));
  printf("%d\n", fputs("text", stdout));
  printf("%s ", setlocale(LC_ALL, ""));
  printf("%zu %d\n", MB_CUR_MAX, BUFSIZ);

  char *null = 0;
  int written;
  printf("%s|%.3s|%.6s|%p|%8p|%-8p|%p|%12p|\n", null, null, null, null, null, null, (void *)0xabc, (void *)0xabc);
  printf("%f %e %g %a %Lf %n", 0.1, -1e300, 1e-5, 1.5, 2.5L, &written);
  printf("%2$.1f %1$d %3$g %4$g\n", written, 0.25, sqrt(written), sqrtf(written));

  for (int count = 0; count < 40; count++) {
    int items[40];
    for (int i = 0; i < count; i++)
      items[i] = rand() % 60;
    qsort(items, count, sizeof *items, by_tens);
    for (int i = 0; i < count; i++)
      printf("%d ", items[i]);
    putchar('\n');
  }
}
