// Character classes without branches or tables. A true result is the number that glibc gives.
#include "hooks.h"
#include <ctype.h>

static int within(unsigned c, unsigned first, unsigned last) { return c - first <= last - first; }
static int letter(int c) { return within(c | 32, 'a', 'z'); }
static int digit(int c) { return within(c, '0', '9'); }

// glibc looks the class up in a table.
static void check(int c) {
  if (__builtin_expect(within(c, -128, 255), 1))
    return;
  // Far outside the table a native run faults.
  __anabranch_prefer(c > 1 << 30);
  __anabranch_violation(OUT_OF_BOUNDS, "the class of a character is asked of a value outside -128 to 255", 0);
}

#define DEFINE(name, result)                                                                                           \
  REPLACEABLE int(name)(int c) { return result; }                                                                      \
  REPLACEABLE int __##name##_l(int c, locale_t locale) { return result; }                                              \
  weak_alias(__##name##_l, name##_l)

#define CLASS(name, truth, test) DEFINE(name, (check(c), test) ? truth : 0)

CLASS(isblank, 0x1, (c == ' ') | (c == '\t'));
CLASS(iscntrl, 0x2, within(c, 0, 31) | (c == 127));
CLASS(ispunct, 0x4, within(c, '!', '~') & !letter(c) & !digit(c));
CLASS(isalnum, 0x8, letter(c) | digit(c));
CLASS(isupper, 0x100, within(c, 'A', 'Z'));
CLASS(islower, 0x200, within(c, 'a', 'z'));
CLASS(isalpha, 0x400, letter(c));
CLASS(isdigit, 0x800, digit(c));
CLASS(isxdigit, 0x1000, digit(c) | within(c | 32, 'a', 'f'));
CLASS(isspace, 0x2000, (c == ' ') | within(c, '\t', '\r'));
CLASS(isprint, 0x4000, within(c, ' ', '~'));
CLASS(isgraph, 0x8000, within(c, '!', '~'));

// glibc maps a negative `char` to its unsigned value.
static int wrap(int c) { return within(c, -128, -2) ? 256 : 0; }

DEFINE(tolower, c + (within(c, 'A', 'Z') ? 32 : 0) + wrap(c));
DEFINE(toupper, c - (within(c, 'a', 'z') ? 32 : 0) + wrap(c));
