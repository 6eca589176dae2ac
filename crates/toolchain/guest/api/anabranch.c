// <anabranch.h> over the hooks.
#include "hooks.h"
#include <anabranch.h>

#define ANY(type, function)                                                                                            \
  REPLACEABLE type function(const char *name) {                                                                        \
    type value;                                                                                                        \
    __anabranch_make_symbolic(&value, sizeof value, name);                                                             \
    return value;                                                                                                      \
  }

ANY(char, anabranch_char)
ANY(int, anabranch_int)
ANY(unsigned, anabranch_unsigned)
ANY(long, anabranch_long)
ANY(size_t, anabranch_size)
ANY(float, anabranch_float)
ANY(double, anabranch_double)

REPLACEABLE void anabranch_bytes(void *address, size_t size, const char *name) {
  __anabranch_make_symbolic(address, size, name);
}

REPLACEABLE void anabranch_string(char *buffer, size_t size, const char *name) {
  if (!size)
    __anabranch_fail("anabranch_string has room for a NUL");
  __anabranch_make_symbolic(buffer, size - 1, name);
  buffer[size - 1] = 0;
}

REPLACEABLE int anabranch_bool(const char *name) {
  unsigned char value = anabranch_char(name);
  __anabranch_assume(value <= 1);
  return value;
}

REPLACEABLE int anabranch_range(int least, int greatest, const char *name) {
  if (least > greatest)
    __anabranch_fail("the range of anabranch_range is not empty");
  int value = anabranch_int(name);
  __anabranch_assume((least <= value) & (value <= greatest));
  return value;
}

REPLACEABLE void(anabranch_assume)(int condition) { __anabranch_assume(condition != 0); }

REPLACEABLE void anabranch_fail(const char *message) { __anabranch_fail(message); }
