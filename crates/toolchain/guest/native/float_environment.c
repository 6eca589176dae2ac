// The word of engine/fenv.c, for a module of the engine's that runs natively.
#include <fenv.h>
#include <stdint.h>

uint64_t __anabranch_float_environment(long unused) {
  uint16_t control, status;
  uint32_t mxcsr;
  __asm__ volatile("fnstcw %0; fnstsw %1; stmxcsr %2" : "=m"(control), "=m"(status), "=m"(mxcsr));
  return mxcsr | (uint64_t)control << 16 | (uint64_t)(status & FE_ALL_EXCEPT) << 32;
}

uint64_t __anabranch_set_float_environment(uint64_t word) {
  fenv_t it;
  __asm__ volatile("fnstenv %0" : "=m"(it));
  it.__control_word = word >> 16, it.__status_word = it.__status_word & ~FE_ALL_EXCEPT | word >> 32, it.__mxcsr = word & 0xffff;
  __asm__ volatile("fldenv %0; ldmxcsr %1" : : "m"(it), "m"(it.__mxcsr));
  return 0;
}
