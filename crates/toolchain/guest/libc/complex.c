// Complex `*` and `/`, for which the compiler calls its runtime. A result that comes out as two NaNs is fixed by the
// rules of C's Annex G. Quotients round as those of libgcc do.
#include "hooks.h"

#define ABS __builtin_elementwise_abs
#define NOT_A_NUMBER __builtin_isnan
#define INFINITE __builtin_isinf
#define FINITE __builtin_isfinite
#define WITH_SIGN(type, magnitude, x) __builtin_elementwise_copysign((type)(magnitude), x)
// The direction of an infinite number: 1 for each infinite part and 0 for the other, with their signs.
#define DIRECTION(type, x) WITH_SIGN(type, INFINITE(x) != 0, x)
#define NAN_AS_ZERO(type, x) (NOT_A_NUMBER(x) ? WITH_SIGN(type, 0, x) : x)

#define MULTIPLY(name, type)                                                                                           \
  REPLACEABLE type _Complex name(type a, type b, type c, type d) {                                                     \
    type ac = a * c, bd = b * d, ad = a * d, bc = b * c, x = ac - bd, y = ad + bc;                                     \
    if (!NOT_A_NUMBER(x) || !NOT_A_NUMBER(y))                                                                          \
      return __builtin_complex(x, y);                                                                                  \
    int left = INFINITE(a) || INFINITE(b), right = INFINITE(c) || INFINITE(d);                                         \
    if (!left && !right && !INFINITE(ac) && !INFINITE(bd) && !INFINITE(ad) && !INFINITE(bc))                           \
      return __builtin_complex(x, y);                                                                                  \
    a = left ? DIRECTION(type, a) : NAN_AS_ZERO(type, a);                                                              \
    b = left ? DIRECTION(type, b) : NAN_AS_ZERO(type, b);                                                              \
    c = right ? DIRECTION(type, c) : NAN_AS_ZERO(type, c);                                                             \
    d = right ? DIRECTION(type, d) : NAN_AS_ZERO(type, d);                                                             \
    return __builtin_complex(__builtin_inff() * (a * c - b * d), __builtin_inff() * (a * d + b * c));                  \
  }

// Floats have room enough in doubles. Wider types use Smith's method, which squares nothing, on operands that
// are scaled away from the ends of the range.
#define DIVIDE(name, type, LIMIT)                                                                                      \
  REPLACEABLE type _Complex name(type a, type b, type c, type d) {                                                     \
    type x, y;                                                                                                         \
    if (sizeof(type) < sizeof(double)) {                                                                               \
      double norm = (double)c * c + (double)d * d;                                                                     \
      x = ((double)a * c + (double)b * d) / norm;                                                                      \
      y = ((double)b * c - (double)a * d) / norm;                                                                      \
    } else {                                                                                                           \
      type divisor = __builtin_elementwise_max(ABS(c), ABS(d)), roomy = LIMIT##_MAX__ / 2 * LIMIT##_EPSILON__;         \
      int tiny_part = ABS(a) < LIMIT##_MIN__ && ABS(b) < roomy || ABS(b) < LIMIT##_MIN__ && ABS(a) < roomy;            \
      type factor = divisor >= LIMIT##_MAX__ / 2 ? 0.5 : 1;                                                            \
      if (divisor < LIMIT##_EPSILON__ || tiny_part && divisor < roomy)                                                 \
        factor = 1 / LIMIT##_EPSILON__;                                                                                \
      a *= factor, b *= factor, c *= factor, d *= factor;                                                              \
      int steep = ABS(c) < ABS(d);                                                                                     \
      type small = steep ? c : d, large = steep ? d : c, ratio = small / large, norm = small * ratio + large;          \
      int underflows = !(ABS(ratio) > LIMIT##_MIN__);                                                                  \
      type a_ratio = underflows ? small * (a / large) : a * ratio;                                                     \
      type b_ratio = underflows ? small * (b / large) : b * ratio;                                                     \
      x = (steep ? a_ratio + b : b_ratio + a) / norm;                                                                  \
      y = (steep ? b_ratio - a : b - a_ratio) / norm;                                                                  \
    }                                                                                                                  \
    if (!NOT_A_NUMBER(x) || !NOT_A_NUMBER(y))                                                                          \
      return __builtin_complex(x, y);                                                                                  \
    type size;                                                                                                         \
    if (c == 0 && d == 0 && !(NOT_A_NUMBER(a) && NOT_A_NUMBER(b))) {                                                   \
      size = WITH_SIGN(type, __builtin_inff(), c);                                                                     \
      return __builtin_complex(size * a, size * b);                                                                    \
    } else if ((INFINITE(a) || INFINITE(b)) && FINITE(c) && FINITE(d)) {                                               \
      size = __builtin_inff(), a = DIRECTION(type, a), b = DIRECTION(type, b);                                         \
    } else if ((INFINITE(c) || INFINITE(d)) && FINITE(a) && FINITE(b)) {                                               \
      size = 0, c = DIRECTION(type, c), d = DIRECTION(type, d);                                                        \
    } else {                                                                                                           \
      return __builtin_complex(x, y);                                                                                  \
    }                                                                                                                  \
    return __builtin_complex(size * (a * c + b * d), size * (b * c - a * d));                                          \
  }

MULTIPLY(__mulsc3, float)
MULTIPLY(__muldc3, double)
MULTIPLY(__mulxc3, long double)
DIVIDE(__divsc3, float, __FLT)
DIVIDE(__divdc3, double, __DBL)
DIVIDE(__divxc3, long double, __LDBL)
