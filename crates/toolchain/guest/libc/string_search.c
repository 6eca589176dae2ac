// Measuring, searching and comparing strings. A loop reads a byte at a time, and joins its exit tests with `&`, so
// that a symbolic byte forks once. Each function reads what AddressSanitizer's interceptor checks.
#define _GNU_SOURCE
#include "hooks.h"
#include <string.h>

typedef unsigned char byte;

REPLACEABLE size_t strlen(const char *text) {
  size_t length = 0;
  while (text[length])
    length++;
  return length;
}

REPLACEABLE size_t strnlen(const char *text, size_t limit) {
  size_t length = 0;
  while (length != limit && text[length])
    length++;
  return length;
}

REPLACEABLE void *memchr(const void *start, int wanted, size_t size) {
  for (const byte *at = start; size; at++, size--)
    if (*at == (byte)wanted)
      return (void *)at;
  return 0;
}

REPLACEABLE void *__memrchr(const void *start, int wanted, size_t size) {
  __anabranch_check_read(start, size);
  while (size--)
    if (((const byte *)start)[size] == (byte)wanted)
      return (byte *)start + size;
  return 0;
}
weak_alias(__memrchr, memrchr);

REPLACEABLE char *__strchrnul(const char *text, int wanted) {
  while ((*text != (char)wanted) & (*text != 0))
    text++;
  return (char *)text;
}
weak_alias(__strchrnul, strchrnul);

// Two tests here, since one would leave the result a symbolic pointer.
REPLACEABLE char *strchr(const char *text, int wanted) {
  for (; *text != (char)wanted; text++)
    if (!*text)
      return 0;
  return (char *)text;
}

static int among(char wanted, const char *set, size_t size) {
  int found = 0;
  while (size--)
    found |= set[size] == wanted;
  return found;
}

REPLACEABLE size_t strspn(const char *text, const char *set) {
  size_t size = strlen(set), length = 0;
  while (among(text[length], set, size))
    length++;
  return length;
}

REPLACEABLE size_t strcspn(const char *text, const char *set) {
  size_t size = strlen(set) + 1, length = 0;
  while (!among(text[length], set, size))
    length++;
  return length;
}

static size_t common_prefix(const byte *a, const byte *b, size_t limit) {
  size_t length = 0;
  while (length != limit && a[length] == b[length])
    length++;
  return length;
}

REPLACEABLE char *strstr(const char *text, const char *wanted) {
  for (size_t length = strlen(wanted); common_prefix((const byte *)text, (const byte *)wanted, length) != length;)
    if (!*text++)
      return 0;
  return (char *)text;
}

REPLACEABLE void *memmem(const void *start, size_t size, const void *wanted, size_t length) {
  __anabranch_check_read(start, size);
  __anabranch_check_read(wanted, length);
  for (size_t at = 0; at + length <= size; at++)
    if (common_prefix((const byte *)start + at, wanted, length) == length)
      return (byte *)start + at;
  return 0;
}

REPLACEABLE int memcmp(const void *left, const void *right, size_t size) {
  __anabranch_check_read(left, size);
  __anabranch_check_read(right, size);
  for (const byte *a = left, *b = right; size; a++, b++, size--)
    if (*a != *b)
      return *a - *b;
  return 0;
}

// The interceptors of strcmp and strncmp return -1, 0 or 1.
static int order(byte a, byte b) { return (a > b) - (a < b); }

REPLACEABLE int strcmp(const char *a, const char *b) {
  while ((*a == *b) & (*b != 0))
    a++, b++;
  return order(*a, *b);
}

REPLACEABLE int strncmp(const char *a, const char *b, size_t limit) {
  if (!limit)
    return 0;
  while (--limit && (*a == *b) & (*b != 0))
    a++, b++;
  return order(*a, *b);
}
