// Integers from text, with one fork for each symbolic byte, and with glibc's results where the standard leaves a choice.
#include "hooks.h"
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

// As a call, a conditional step stays a branch. Inlined, it would become a select, and the pointer symbolic.
__attribute__((noinline)) static const char *skip(const char *text, int count) { return text + count; }

// At least `base` if `c` is no digit.
static unsigned digit_value(unsigned char c, unsigned base) {
  unsigned char decimal = c - '0', letter = (c | 32) - 'a';
  if (base <= 10)
    return decimal;
  return (decimal < 10 ? decimal : letter + 10u);
}

static unsigned long parse(const char *start, char **end, unsigned base, int is_signed) {
  if (base == 1 || base > 36) {
    errno = EINVAL;
    return 0;
  }
  const char *at = start;
  while ((*at == ' ') | ((unsigned char)(*at - '\t') < 5))
    at = skip(at, 1);
  unsigned long negative = 0;
  if ((*at == '-') | (*at == '+')) {
    negative = *at == '-';
    at = skip(at, 1);
  }
  if ((base == 0 || base == 16) && *at == '0') {
    if ((at[1] | 32) == 'x' && digit_value(at[2], 16) < 16)
      at = skip(at, 2), base = 16;
    else if (base == 0)
      base = 8;
  } else if (base == 0) {
    base = 10;
  }

  // `value < bound` whatever the digits are, so a short number needs no test for overflow.
  const char *first = at;
  unsigned long value = 0, bound = 1, digit;
  for (; bound <= LONG_MAX / 36 && (digit = digit_value(*at, base)) < base; at++, bound *= base)
    value = value * base + digit;
  int overflow = 0;
  if (bound > LONG_MAX / 36) {
    for (; (digit = digit_value(*at, base)) < base; at++)
      overflow |= __builtin_mul_overflow(value, base, &value) | __builtin_add_overflow(value, digit, &value);
    overflow |= is_signed & (value > LONG_MAX + negative);
  }
  if (end)
    *end = (char *)(at == first ? start : at);
  if (overflow) {
    errno = ERANGE;
    return is_signed ? LONG_MAX + negative : ULONG_MAX;
  }
  return negative ? -value : value;
}

#define DEFINE(type, name, is_signed)                                                                                  \
  REPLACEABLE type name(const char *text, char **end, int base) { return parse(text, end, base, is_signed); }          \
  weak_alias(name, __##name##_internal)

DEFINE(long, strtol, 1);
DEFINE(long long, strtoll, 1);
DEFINE(intmax_t, strtoimax, 1);
DEFINE(unsigned long, strtoul, 0);
DEFINE(unsigned long long, strtoull, 0);
DEFINE(uintmax_t, strtoumax, 0);

REPLACEABLE int atoi(const char *text) { return parse(text, 0, 10, 1); }
REPLACEABLE long atol(const char *text) { return parse(text, 0, 10, 1); }
REPLACEABLE long long atoll(const char *text) { return parse(text, 0, 10, 1); }
