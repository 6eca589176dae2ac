// strverscmp by GNU's rules: a run of digits is a number, or with a leading zero a fraction.
#include "hooks.h"

static int is_digit(unsigned char c) { return c - (unsigned)'0' < 10; }

REPLACEABLE int strverscmp(const char *left, const char *right) {
  const unsigned char *a = (const unsigned char *)left, *b = (const unsigned char *)right;
  // What the digits just before the first difference are.
  enum { NONE, NUMBER, ZEROS, FRACTION } run = NONE;
  for (; *a == *b; a++, b++) {
    if (!*a)
      return 0;
    if (!is_digit(*a))
      run = NONE;
    else if (run == NONE || run == ZEROS)
      run = *a == '0' ? ZEROS : run == NONE ? NUMBER : FRACTION;
  }
  int by_bytes = *a - *b, digits = is_digit(*a) - is_digit(*b);
  if (run == ZEROS && digits)
    return -digits;
  if (run != NUMBER && (run != NONE || !is_digit(*a) || !is_digit(*b) || *a == '0' || *b == '0'))
    return by_bytes;
  // The longer number is the greater.
  while (is_digit(*a) && is_digit(*b))
    a++, b++;
  digits = is_digit(*a) - is_digit(*b);
  return digits ? digits : by_bytes;
}
