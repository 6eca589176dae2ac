// Floats of each type: arithmetic, conversions, classes, and the builtins that become intrinsics.
#include "show.h"
#include <float.h>
#include <math.h>

#define TEST(name, T, F, LEAST, GREATEST)                                                                              \
  static void name(void) {                                                                                             \
    T values[] = {0, -0.0, 2.5, -3.5, (T)1 / 3, -1e9, LEAST, -LEAST / 4, GREATEST, INFINITY, -INFINITY, NAN};          \
    for (int i = 0; i < COUNT(values); i++) {                                                                          \
      T a = OPAQUE(values[i]);                                                                                         \
      SHOW(-a);                                                                                                        \
      SHOW(__builtin_fabs##F(a));                                                                                      \
      SHOW_FLOAT(__builtin_elementwise_sqrt(a));                                                                       \
      SHOW_FLOAT(__builtin_floor##F(a));                                                                               \
      SHOW_FLOAT(__builtin_ceil##F(a));                                                                                \
      SHOW_FLOAT(__builtin_trunc##F(a));                                                                               \
      SHOW_FLOAT(__builtin_round##F(a));                                                                               \
      SHOW_FLOAT(__builtin_rint##F(a));                                                                                \
      SHOW_FLOAT(__builtin_nearbyint##F(a));                                                                           \
      SHOW_FLOAT(__builtin_powi##F(a, OPAQUE(5)));                                                                     \
      SHOW_FLOAT(__builtin_powi##F(a, -3));                                                                            \
      SHOW_FLOAT(__builtin_ldexp##F(a, OPAQUE(-3)));                                                                   \
      SHOW_FLOAT((float)a);                                                                                            \
      SHOW_FLOAT((double)a);                                                                                           \
      SHOW_FLOAT((long double)a);                                                                                      \
      SHOW(__builtin_fpclassify(0, 1, 2, 3, 4, a) | !!signbit(a) << 3 | __builtin_isnormal(a) << 4);                   \
      SHOW(__builtin_isfpclass(a, 0x0f0) | __builtin_isfpclass(a, 0x204) << 1 | __builtin_isfpclass(a, 0x12a) << 2);   \
      T whole;                                                                                                         \
      int exponent;                                                                                                    \
      SHOW_FLOAT(__builtin_modf##F(a, &whole));                                                                        \
      SHOW_FLOAT(whole);                                                                                               \
      SHOW_FLOAT(__builtin_frexp##F(a, &exponent));                                                                    \
      if (__builtin_isfinite(a))                                                                                       \
        SHOW(exponent);                                                                                                \
      if (__builtin_fabs##F(a) < 2e9) {                                                                                \
        SHOW((int)a);                                                                                                  \
        SHOW((__int128)a);                                                                                             \
        SHOW((unsigned long)__builtin_fabs##F(a));                                                                     \
        SHOW(__builtin_lrint##F(a));                                                                                   \
        SHOW(__builtin_llround##F(a));                                                                                 \
      }                                                                                                                \
      for (int j = 0; j < COUNT(values); j++) {                                                                        \
        T b = OPAQUE(values[j]);                                                                                       \
        SHOW_FLOAT(a + b);                                                                                             \
        SHOW_FLOAT(a - b);                                                                                             \
        SHOW_FLOAT(a * b);                                                                                             \
        SHOW_FLOAT(a / b);                                                                                             \
        SHOW_FLOAT(a * b + a);                                                                                         \
        SHOW(__builtin_copysign##F(a, b));                                                                             \
        SHOW((a < b) | (a <= b) << 1 | (a == b) << 2 | !(a > b) << 3 | __builtin_isunordered(a, b) << 4);              \
        if (a != 0 || b != 0) {                                                                                        \
          SHOW_FLOAT(__builtin_fmin##F(a, b));                                                                         \
          SHOW_FLOAT(__builtin_fmax##F(a, b));                                                                         \
        }                                                                                                              \
      }                                                                                                                \
    }                                                                                                                  \
    uint64_t n = next_random() | 1ul << 63;                                                                            \
    SHOW((T)n);                                                                                                        \
    SHOW((T)(int64_t)n);                                                                                               \
    SHOW((T)(short)n);                                                                                                 \
    SHOW((T)((unsigned __int128)n * n));                                                                               \
    SHOW(__builtin_elementwise_fmod(OPAQUE((T)1e9), (T)7.3));                                                          \
    SHOW(__builtin_elementwise_log2(OPAQUE((T)1024)));                                                                 \
    SHOW(__builtin_elementwise_exp2(OPAQUE((T)5)));                                                                    \
    SHOW(__builtin_elementwise_pow(OPAQUE((T)2), OPAQUE((T)10)));                                                      \
    SHOW((int)(1000 * __builtin_elementwise_sin(OPAQUE((T)1))));                                                       \
  }

TEST(singles, float, f, FLT_MIN, FLT_MAX)
TEST(doubles, double, , DBL_MIN, DBL_MAX)
TEST(extendeds, long double, l, LDBL_MIN, LDBL_MAX)

// There is none for long double here: musl's fmal sets the rounding mode, which the engine does not support.
static void fused(void) {
  SHOW(__builtin_elementwise_fma(OPAQUE(1.0f / 3), 3.0f, -1.0f));
  SHOW(__builtin_elementwise_fma(OPAQUE(1.0 / 3), 3.0, -1.0));
}

static void signed_zeros(void) {
  double values[] = {0, -0.0, 1, NAN};
  for (int i = 0; i < 16; i++) {
    double a = OPAQUE(values[i / 4]), b = OPAQUE(values[i % 4]);
    SHOW_FLOAT(__builtin_elementwise_minimum(a, b));
    SHOW_FLOAT(__builtin_elementwise_maximum(a, b));
    SHOW_FLOAT(__builtin_elementwise_minimumnum(a, b));
  }
}

static void halves_and_quads(void) {
  _Float16 h = OPAQUE((_Float16)1.7), k = OPAQUE(300);
  SHOW(h / k);
  SHOW(-h * k * k);
  SHOW((double)h);
  __float128 q = OPAQUE((__float128)1) / 3;
  SHOW(q * q - q);
  SHOW((long double)q);
  SHOW((long)(q * 1e15) + (q < h));
}

int main(void) {
  singles();
  doubles();
  extendeds();
  fused();
  signed_zeros();
  halves_and_quads();
  printf("%.20Lg %a %.3e\n", OPAQUE(1.0L) / 7, OPAQUE(0.1), OPAQUE(12345.678f));
}
