// The system calls that only glibc has functions for.
#define _GNU_SOURCE
#include "hooks.h"
#include "syscall.h"
#include <fcntl.h>
#include <stdarg.h>

REPLACEABLE int fcntl64(int fd, int command, ...) {
  va_list list;
  va_start(list, command);
  unsigned long argument = va_arg(list, unsigned long);
  va_end(list);
  return fcntl(fd, command, argument);
}

REPLACEABLE int statx(int folder, const char *path, int flags, unsigned mask, void *status) {
  return syscall(SYS_statx, folder, path, flags, mask, status);
}

REPLACEABLE int renameat2(int old_folder, const char *old, int new_folder, const char *new, unsigned flags) {
  return syscall(SYS_renameat2, old_folder, old, new_folder, new, flags);
}
