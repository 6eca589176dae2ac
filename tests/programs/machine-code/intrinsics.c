// Intrinsics of SSE on symbolic bytes, and a rounding mode.
#include <anabranch.h>
#include <assert.h>
#include <fenv.h>
#include <immintrin.h>

__attribute__((target("sse4.2"))) static int first_digit(__m128i text) {
  return _mm_cmpistri(_mm_setr_epi8('0', '9', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0), text, _SIDD_CMP_RANGES);
}

int main(void) {
  char text[16] = "abcdefgh";
  text[5] = anabranch_char("letter");
  __m128i vector = _mm_loadu_si128((__m128i *)text);
  assert(_mm_cvtsi128_si32(_mm_sad_epu8(vector, _mm_setzero_si128())) != 702 + 200); // BUG: assertion
  assert(first_digit(vector) == (text[5] >= '0' && text[5] <= '9' ? 5 : 16));

  volatile float one = 1, three = 3;
  float nearest = one / three;
  fesetround(FE_DOWNWARD);
  feclearexcept(FE_ALL_EXCEPT);
  assert(one / three < nearest && fetestexcept(FE_ALL_EXCEPT) == FE_INEXACT);
}
