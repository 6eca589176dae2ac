// The checked functions of <stdio.h>. `level` asks for checks of the format itself, which are not made.
#include "fortify.h"
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <syslog.h>
#include <wchar.h>

// Defines `__vNAME_chk` with the given body, and `__NAME_chk` on top of it.
#define FORMATTER(name, parameters, arguments, ...)                                                                    \
  static int name##_checked(UNWRAP parameters, va_list list) { __VA_ARGS__; }                                          \
  weak_alias(name##_checked, __v##name##_chk);                                                                         \
  REPLACEABLE int __##name##_chk(UNWRAP parameters, ...) {                                                             \
    va_list list;                                                                                                      \
    va_start(list, format);                                                                                            \
    int length = name##_checked(UNWRAP arguments, list);                                                               \
    va_end(list);                                                                                                      \
    return length;                                                                                                     \
  }

FORMATTER(printf, (int level, const char *format), (level, format), return vfprintf(stdout, format, list))
FORMATTER(wprintf, (int level, const wchar_t *format), (level, format), return vwprintf(format, list))
FORMATTER(fprintf, (FILE *file, int level, const char *format), (file, level, format),
          return vfprintf(file, format, list))
FORMATTER(fwprintf, (FILE *file, int level, const wchar_t *format), (file, level, format),
          return vfwprintf(file, format, list))
FORMATTER(dprintf, (int fd, int level, const char *format), (fd, level, format), return vdprintf(fd, format, list))
FORMATTER(asprintf, (char **to, int level, const char *format), (to, level, format), return vasprintf(to, format, list))
FORMATTER(syslog, (int priority, int level, const char *format), (priority, level, format),
          vsyslog(priority, format, list); return 0)
FORMATTER(swprintf, (wchar_t *to, size_t size, int level, size_t room, const wchar_t *format),
          (to, size, level, room, format), REQUIRE(size <= room); return vswprintf(to, size, format, list))

// These two write first: under AddressSanitizer, which takes their place, an overflow is out of bounds and no abort.
FORMATTER(sprintf, (char *to, int level, size_t room, const char *format), (to, level, room, format),
          int length = vsprintf(to, format, list); REQUIRE(length < 0 || length < room); return length)
FORMATTER(snprintf, (char *to, size_t size, int level, size_t room, const char *format), (to, size, level, room, format),
          int length = vsnprintf(to, size, format, list); REQUIRE(size <= room); return length)

REPLACEABLE size_t __fread_chk(void *to, size_t room, size_t size, size_t count, FILE *file) {
  size_t total;
  REQUIRE(!__builtin_mul_overflow(size, count, &total) && total <= room);
  return fread(to, size, count, file);
}
weak_alias(__fread_chk, __fread_unlocked_chk);

// Too large a `size` is harmless until a line is that long.
#define LINE_READER(name, type, get, end)                                                                              \
  REPLACEABLE type *__##name##_chk(type *to, size_t room, int size, FILE *file) {                                      \
    if (size <= 0 || size <= room)                                                                                     \
      return name(to, size, file);                                                                                     \
    size_t length = 0;                                                                                                 \
    for (int c = 0; c != '\n' && (c = get(file)) != end;) {                                                            \
      REQUIRE(length + 1 < room);                                                                                      \
      to[length++] = c;                                                                                                \
    }                                                                                                                  \
    return length ? (to[length] = 0, to) : 0;                                                                          \
  }                                                                                                                    \
  weak_alias(__##name##_chk, __##name##_unlocked_chk)

LINE_READER(fgets, char, getc, EOF);
LINE_READER(fgetws, wchar_t, getwc, WEOF);
