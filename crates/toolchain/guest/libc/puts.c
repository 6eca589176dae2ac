// puts and fputs with the results that glibc gives, which a program may well make its exit status.
#include "hooks.h"
#include "stdio_impl.h"
#include <limits.h>
#include <string.h>

REPLACEABLE int fputs(const char *text, FILE *file) {
  size_t length = strlen(text);
  return fwrite(text, 1, length, file) == length ? 1 : EOF;
}
weak_alias(fputs, fputs_unlocked);

REPLACEABLE int puts(const char *text) {
  FLOCK(stdout);
  size_t length = strlen(text);
  int written = __fwritex((const unsigned char *)text, length, stdout) == length && putc_unlocked('\n', stdout) != EOF;
  FUNLOCK(stdout);
  return !written ? EOF : length < INT_MAX ? length + 1 : INT_MAX;
}
