/* musl's header, with the compiler's own tests, which glibc uses too. musl's give other true values, and their
   `long long` constants stop a build with -std=c89 -pedantic -Werror. */
#include_next <math.h>

#ifndef __cplusplus
#undef isfinite
#undef isinf
#undef isnan
#undef isnormal
#undef signbit
#define isfinite(x) __builtin_isfinite(x)
#define isinf(x) __builtin_isinf_sign(x)
#define isnan(x) __builtin_isnan(x)
#define isnormal(x) __builtin_isnormal(x)
#define signbit(x) __builtin_signbit(x)
#endif
