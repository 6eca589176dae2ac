// The rounding modes and the flags, over the word in which the engine keeps the registers of both units.
#include "hooks.h"
#undef fetestexcept
#include <fenv.h>

enum { SSE_MODE_SHIFT = 3, CONTROL_SHIFT = 16, X87_FLAGS_SHIFT = 32, DEFAULT = 0x037f1f80 };

uint64_t __anabranch_float_environment(long unused);
uint64_t __anabranch_set_float_environment(uint64_t word);

static uint64_t get(void) { return __anabranch_float_environment(0); }
static int set(uint64_t word) { return __anabranch_set_float_environment(word); }
static uint64_t in_both(uint64_t flags) { return (flags & FE_ALL_EXCEPT) * (1 + (1ul << X87_FLAGS_SHIFT)); }

REPLACEABLE int feclearexcept(int flags) { return set(get() & ~in_both(flags)); }
REPLACEABLE int feraiseexcept(int flags) { return set(get() | flags & FE_ALL_EXCEPT); }
REPLACEABLE int fetestexcept(int flags) { return (get() | get() >> X87_FLAGS_SHIFT) & flags & FE_ALL_EXCEPT; }
REPLACEABLE int fegetround(void) { return get() >> CONTROL_SHIFT & FE_TOWARDZERO; }

int __fesetround(int mode) {
  const uint64_t both = 1 << SSE_MODE_SHIFT | 1 << CONTROL_SHIFT;
  return set(get() & ~(FE_TOWARDZERO * both) | mode * both);
}

REPLACEABLE int fegetenv(fenv_t *environment) {
  uint64_t word = get();
  *environment = (fenv_t){.__control_word = word >> CONTROL_SHIFT, .__status_word = word >> X87_FLAGS_SHIFT, .__mxcsr = word & 0xffff};
  return 0;
}

REPLACEABLE int fesetenv(const fenv_t *it) {
  if (it == FE_DFL_ENV)
    return set(DEFAULT);
  return set(it->__mxcsr & 0xffff | (uint64_t)it->__control_word << CONTROL_SHIFT | (uint64_t)it->__status_word << X87_FLAGS_SHIFT);
}
