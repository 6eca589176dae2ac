// The functions that SV-COMP's tasks declare, over the hooks. The tasks need no header.
#include "hooks.h"

#define NONDET(suffix, type)                                                                                           \
  REPLACEABLE type __VERIFIER_nondet_##suffix(void) {                                                                  \
    type value;                                                                                                        \
    __anabranch_make_symbolic(&value, sizeof value, "nondet_" #suffix);                                                \
    return value;                                                                                                      \
  }

NONDET(char, char)
NONDET(schar, signed char)
NONDET(uchar, unsigned char)
NONDET(short, short)
NONDET(ushort, unsigned short)
NONDET(int, int)
NONDET(uint, unsigned)
NONDET(unsigned, unsigned)
NONDET(long, long)
NONDET(ulong, unsigned long)
NONDET(longlong, long long)
NONDET(ulonglong, unsigned long long)
NONDET(int128, __int128)
NONDET(uint128, unsigned __int128)
NONDET(float, float)
NONDET(double, double)
NONDET(size_t, size_t)
NONDET(loff_t, int64_t)
NONDET(sector_t, uint64_t)
NONDET(pthread_t, unsigned long)
NONDET(u8, uint8_t)
NONDET(u16, uint16_t)
NONDET(u32, uint32_t)
NONDET(u64, uint64_t)

REPLACEABLE _Bool __VERIFIER_nondet_bool(void) {
  unsigned char value;
  __anabranch_make_symbolic(&value, sizeof value, "nondet_bool");
  __anabranch_assume(value <= 1);
  return value;
}

REPLACEABLE void __VERIFIER_nondet_memory(void *address, size_t size) {
  __anabranch_make_symbolic(address, size, "nondet_memory");
}

REPLACEABLE void __VERIFIER_assume(int condition) { __anabranch_assume(condition != 0); }

REPLACEABLE void reach_error(void) { __anabranch_fail("reach_error() is called"); }

REPLACEABLE void __VERIFIER_error(void) { __anabranch_fail("__VERIFIER_error() is called"); }

REPLACEABLE void __VERIFIER_assert(int condition) {
  if (!condition)
    __anabranch_fail("the condition of __VERIFIER_assert() is false");
}
