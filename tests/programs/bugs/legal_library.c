// bsearch, qsort, wide strings, asprintf and structures by value: no bug.
#define _GNU_SOURCE
#include <assert.h>
#include <klee/klee.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

static int compare(const void *a, const void *b) { return *(const char *)a - *(const char *)b; }

int main(void) {
  char keys[3], *text;
  klee_make_symbolic(keys, sizeof keys, "keys");
  char wanted = keys[1];
  qsort(keys, 3, 1, compare);
  assert(bsearch(&wanted, keys, 3, 1, compare));
  div_t parts = div(abs(wanted), 10);
  wchar_t wide[3] = {parts.rem, L'x', 0};
  int length = asprintf(&text, "%c%d", 'a' + parts.quot, parts.rem);
  printf("%s %.2f\n", text, 1.0 / 3);
  free(text);
  return length + (int)wcslen(wide);
}
