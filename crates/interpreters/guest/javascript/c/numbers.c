// Keeps symbolic numbers in the forms that the engine reasons about as integers.
#include "changes.h"
#include <math.h>
#include <string.h>

int anabranch_is_whole(double number) {
  // Both sides have one expression if the number is the conversion of an integer.
  volatile double zero = 0;
  int is_same = anabranch_bits(number - zero) == anabranch_bits((int64_t)number);
  return !__anabranch_is_symbolic(is_same) && is_same && number <= 0x1p53 && number >= -0x1p53;
}

double anabranch_fmod(double a, double b) {
  if (!SYMBOLIC(anabranch_bits(a)) && !SYMBOLIC(anabranch_bits(b)) || !anabranch_is_whole(a) || !anabranch_is_whole(b))
    return fmod(a, b);
  if (anabranch_choose(b == 0, 1, 0))
    return NAN;
  int64_t rest = (int64_t)a % (int64_t)b;
  if (anabranch_choose((rest == 0) & (a < 0), 1, 0))
    return -(double)(volatile int){0};
  return rest;
}

int anabranch_digit(int letter) {
  unsigned small = letter | 32;
  return anabranch_choose(letter - '0' < 10u, letter & 15, anabranch_choose(small - 'a' < 26, (small & 31) + 9, 36));
}

// A significand of up to 53 bits and a power of ten up to 10^22 are exact, so one operation rounds rightly (Clinger, 1990).
static int read_exactly(const char *text, int radix, double *number) {
  static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                  1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
  int is_negative = anabranch_fix(*text == '-'), has_point = 0, exponent = 0;
  int64_t significand = 0, room = 1LL << 52;
  for (text += is_negative; *text && (radix != 10 || (*text | 32) != 'e'); text++) {
    if (*text == '.') {
      has_point = 1;
    } else if (room /= radix) {
      significand = significand * radix + (radix <= 10 ? *text & 15 : anabranch_digit(*text));
      exponent -= has_point;
    } else {
      return 0;
    }
  }
  if (*text && *++text) {
    int sign = anabranch_fix(*text == '-'), written = 0;
    for (text += anabranch_fix(*text < '0'); *text; text++)
      if ((written = written * 10 + (*text & 15)) > 99)
        return 0;
    exponent += sign ? -written : written;
  }
  if (exponent > 22 || exponent < -22)
    return 0;
  if (is_negative && !significand)
    return *number = -0.0, 1;
  *number = is_negative ? -significand : significand;
  if (SYMBOLIC(exponent) || exponent) {
    if (anabranch_fix(exponent < 0))
      *number /= powers[-exponent];
    else
      *number *= powers[exponent];
  }
  return 1;
}

int anabranch_read_number(char *text, int radix, double *number) {
  int is_symbolic = 0;
  for (const char *at = text; *at; at++)
    is_symbolic |= SYMBOLIC(*at);
  if (is_symbolic && read_exactly(text, radix, number))
    return 1;
  for (char *at = text; is_symbolic && *at; at++)
    *at = __anabranch_split(*at);
  return 0;
}
