// The conversions that glibc's headers name since 2.38. C23 lets strtol and its variants read binary numbers after `0b`.
#define _GNU_SOURCE
#include "hooks.h"
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>
#include <wctype.h>

// The sign stands before `0b`, so the digits after it are read as a magnitude.
#define CONVERSIONS(prefix, type, is_space)                                                                            \
  static const type *prefix##_binary_digits(const type *text, int base, int *negative) {                               \
    if (base != 0 && base != 2)                                                                                        \
      return 0;                                                                                                        \
    while (is_space(*text))                                                                                            \
      text++;                                                                                                          \
    *negative = *text == '-';                                                                                          \
    text += *negative || *text == '+';                                                                                 \
    return text[0] == '0' && (text[1] | 32) == 'b' && (text[2] | 1) == '1' ? text + 2 : 0;                             \
  }                                                                                                                    \
  REPLACEABLE unsigned long __isoc23_##prefix##toul(const type *text, type **end, int base) {                          \
    int negative, before = errno;                                                                                      \
    const type *digits = prefix##_binary_digits(text, base, &negative);                                                \
    if (!digits)                                                                                                       \
      return prefix##toul(text, end, base);                                                                            \
    errno = 0;                                                                                                         \
    unsigned long magnitude = prefix##toul(digits, end, 2);                                                            \
    if (errno)                                                                                                         \
      return magnitude;                                                                                                \
    errno = before;                                                                                                    \
    return negative ? -magnitude : magnitude;                                                                          \
  }                                                                                                                    \
  REPLACEABLE long __isoc23_##prefix##tol(const type *text, type **end, int base) {                                    \
    int negative;                                                                                                      \
    const type *digits = prefix##_binary_digits(text, base, &negative);                                                \
    if (!digits)                                                                                                       \
      return prefix##tol(text, end, base);                                                                             \
    unsigned long magnitude = prefix##toul(digits, end, 2), greatest = (unsigned long)LONG_MAX + negative;             \
    if (magnitude > greatest) {                                                                                        \
      errno = ERANGE;                                                                                                  \
      magnitude = greatest;                                                                                            \
    }                                                                                                                  \
    return negative ? -magnitude : magnitude;                                                                          \
  }                                                                                                                    \
  weak_alias(__isoc23_##prefix##tol, __isoc23_##prefix##toll);                                                         \
  weak_alias(__isoc23_##prefix##tol, __isoc23_##prefix##toimax);                                                       \
  weak_alias(__isoc23_##prefix##toul, __isoc23_##prefix##toull);                                                       \
  weak_alias(__isoc23_##prefix##toul, __isoc23_##prefix##toumax)

CONVERSIONS(str, char, isspace);
CONVERSIONS(wcs, wchar_t, iswspace);

// These are the scanners of C99: `%b` is not known, and `%i` reads no binary numbers.
#define SCANNER(name, parameters, ...)                                                                                 \
  REPLACEABLE int __isoc23_v##name(UNWRAP parameters, va_list list) { return v##name(__VA_ARGS__, list); }             \
  REPLACEABLE int __isoc23_##name(UNWRAP parameters, ...) {                                                            \
    va_list list;                                                                                                      \
    va_start(list, format);                                                                                            \
    int count = v##name(__VA_ARGS__, list);                                                                            \
    va_end(list);                                                                                                      \
    return count;                                                                                                      \
  }
#define UNWRAP(...) __VA_ARGS__

SCANNER(scanf, (const char *format), format)
SCANNER(fscanf, (FILE *file, const char *format), file, format)
SCANNER(sscanf, (const char *text, const char *format), text, format)
SCANNER(wscanf, (const wchar_t *format), format)
SCANNER(fwscanf, (FILE *file, const wchar_t *format), file, format)
SCANNER(swscanf, (const wchar_t *text, const wchar_t *format), text, format)
