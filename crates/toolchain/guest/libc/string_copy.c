// Copying strings, a byte at a time, since musl's loops read whole words past the end of an object.
#define _GNU_SOURCE
#include "hooks.h"
#include <string.h>

REPLACEABLE char *__stpcpy(char *to, const char *from) {
  size_t length = strlen(from);
  return (char *)memmove(to, from, length + 1) + length;
}
weak_alias(__stpcpy, stpcpy);

REPLACEABLE char *__stpncpy(char *to, const char *from, size_t size) {
  size_t length = strnlen(from, size);
  memmove(to, from, length);
  return memset(to + length, 0, size - length);
}
weak_alias(__stpncpy, stpncpy);

REPLACEABLE char *strcpy(char *to, const char *from) {
  size_t size = strlen(from) + 1;
  __anabranch_check_overlap(to, size, from, size);
  return memmove(to, from, size);
}

REPLACEABLE char *strncpy(char *to, const char *from, size_t size) {
  size_t length = strnlen(from, size), read = length + (length < size);
  __anabranch_check_overlap(to, read, from, read);
  memmove(to, from, length);
  memset(to + length, 0, size - length);
  return to;
}

// `read` counts the NUL of `from` if that was reached.
static char *append(char *to, const char *from, size_t length, size_t read) {
  size_t end = strlen(to);
  if (length)
    __anabranch_check_overlap(to, end + length + 1, from, read);
  memmove(to + end, from, length);
  to[end + length] = 0;
  return to;
}

REPLACEABLE char *strcat(char *to, const char *from) {
  size_t length = strlen(from);
  return append(to, from, length, length + 1);
}

REPLACEABLE char *strncat(char *to, const char *from, size_t limit) {
  size_t length = strnlen(from, limit);
  return append(to, from, length, length + (length < limit));
}

REPLACEABLE size_t strlcpy(char *to, const char *from, size_t size) {
  size_t length = strlen(from);
  if (size) {
    size_t kept = length < size ? length : size - 1;
    memmove(to, from, kept);
    to[kept] = 0;
  }
  return length;
}

REPLACEABLE void *memccpy(void *to, const void *from, int stop, size_t size) {
  unsigned char *out = to;
  for (const unsigned char *in = from; size; size--)
    if ((*out++ = *in++) == (unsigned char)stop)
      return out;
  return 0;
}

// No link-time optimiser runs, so this needs no barrier of assembly.
REPLACEABLE void explicit_bzero(void *address, size_t size) { memset(address, 0, size); }
