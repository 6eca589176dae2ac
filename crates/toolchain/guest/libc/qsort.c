// A merge sort. It is stable, as glibc's qsort is, and it makes fewer comparisons than musl's, so it forks less.
#define _GNU_SOURCE
#include "hooks.h"
#include <stdlib.h>
#include <string.h>

struct order {
  size_t width;
  int (*compare)(const void *, const void *, void *);
  void *context;
  // Room for all the items, or null if there is no memory for it.
  char *spare;
};

static void swap(char *a, char *b, size_t size) {
  for (char byte; size--; a++, b++)
    byte = *a, *a = *b, *b = byte;
}

static void insertion_sort(char *items, size_t count, const struct order *order) {
  size_t width = order->width;
  for (size_t sorted = 1; sorted < count; sorted++)
    for (char *at = items + sorted * width; at != items && order->compare(at - width, at, order->context) > 0;
         at -= width)
      swap(at - width, at, width);
}

static void merge_sort(char *items, size_t count, const struct order *order) {
  if (count < 2)
    return;
  size_t width = order->width;
  char *middle = items + count / 2 * width, *end = items + count * width;
  merge_sort(items, count / 2, order);
  merge_sort(middle, count - count / 2, order);

  // The comparison sees only items inside the array, as the standard demands. The copies are in separate branches,
  // so that a symbolic comparison forks and the pointers stay concrete.
  char *left = items, *right = middle, *out = order->spare;
  while (left != middle && right != end) {
    if (order->compare(left, right, order->context) <= 0)
      memcpy(out, left, width), left += width;
    else
      memmove(out, right, width), right += width;
    out += width;
  }
  size_t merged = out - order->spare;
  memmove(items + merged, left, middle - left);
  memcpy(items, order->spare, merged);
}

REPLACEABLE void __qsort_r(void *items, size_t count, size_t width, int (*compare)(const void *, const void *, void *),
                           void *context) {
  if (count < 2 || !width)
    return;
  // AddressSanitizer first compares all neighbours, so a replay would meet any bug that lies in those comparisons.
  for (char *at = items; at != (char *)items + (count - 1) * width; at += width)
    compare(at, at + width, context);
  struct order order = {width, compare, context, __libc_malloc(count * width)};
  (order.spare ? merge_sort : insertion_sort)(items, count, &order);
  __libc_free(order.spare);
}
weak_alias(__qsort_r, qsort_r);
