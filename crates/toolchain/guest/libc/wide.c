// Comparisons of wide characters, which are signed, and may be too far apart to subtract.
#include "hooks.h"
#include <wchar.h>

static int order(wchar_t a, wchar_t b) { return (a > b) - (a < b); }

REPLACEABLE int wcsncmp(const wchar_t *a, const wchar_t *b, size_t limit) {
  if (!limit)
    return 0;
  while (--limit && (*a == *b) & (*b != 0))
    a++, b++;
  return order(*a, *b);
}

REPLACEABLE int wcscmp(const wchar_t *a, const wchar_t *b) {
  while ((*a == *b) & (*b != 0))
    a++, b++;
  return order(*a, *b);
}

REPLACEABLE int wmemcmp(const wchar_t *a, const wchar_t *b, size_t count) {
  for (; count; a++, b++, count--)
    if (*a != *b)
      return order(*a, *b);
  return 0;
}
