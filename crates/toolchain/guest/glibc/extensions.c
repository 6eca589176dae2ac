// Functions that GNU added to <string.h> and <stdlib.h>, and <execinfo.h>.
#define _GNU_SOURCE
#include "hooks.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

REPLACEABLE void *rawmemchr(const void *start, int byte) {
  const unsigned char *at = start;
  while (*at != (unsigned char)byte)
    at++;
  return (void *)at;
}
weak_alias(rawmemchr, __rawmemchr);

REPLACEABLE char *canonicalize_file_name(const char *path) { return realpath(path, 0); }

// It gives the caller's frame alone, as for a program whose other frames cannot be walked.
REPLACEABLE int backtrace(void **frames, int limit) { return limit > 0 && (*frames = __builtin_return_address(0)); }

REPLACEABLE char **backtrace_symbols(void *const *frames, int count) {
  enum { WIDTH = sizeof "[0x0123456789abcdef]" };
  char **lines = malloc(count * (sizeof *lines + WIDTH));
  for (int i = 0; lines && i < count; i++) {
    lines[i] = (char *)(lines + count) + i * WIDTH;
    sprintf(lines[i], "[%p]", frames[i]);
  }
  return lines;
}

REPLACEABLE void backtrace_symbols_fd(void *const *frames, int count, int fd) {
  for (int i = 0; i < count; i++)
    dprintf(fd, "[%p]\n", frames[i]);
}
