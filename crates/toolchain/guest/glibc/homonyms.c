// GNU's strerror_r and basename differ from POSIX's. As in glibc, GNU's have the plain names and POSIX's begin with
// `__xpg_`, to which the headers in libc/include lead.
#include "hooks.h"
#include <errno.h>

size_t strlen(const char *), strlcpy(char *, const char *, size_t);
char *strerror(int), *strrchr(const char *, int);

REPLACEABLE int __xpg_strerror_r(int number, char *to, size_t size) {
  return strlcpy(to, strerror(number), size) < size ? 0 : ERANGE;
}

REPLACEABLE char *strerror_r(int number, char *spare, size_t size) { return strerror(number); }

REPLACEABLE char *basename(const char *path) {
  const char *slash = strrchr(path, '/');
  return (char *)(slash ? slash + 1 : path);
}

REPLACEABLE char *__xpg_basename(char *path) {
  if (!path || !*path)
    return ".";
  char *last = path + strlen(path) - 1;
  while (last > path && *last == '/')
    *last-- = 0;
  return *last == '/' ? last : basename(path);
}
