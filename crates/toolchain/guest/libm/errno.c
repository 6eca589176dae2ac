// One mathematical function, NAME, which sets errno as glibc's does. musl's own is PLAIN, and is included before this.
// Nothing here branches, so that a program which ignores errno does not fork over it.
#include "hooks.h"
#include <errno.h>

#if defined UNARY
#define PARAMETERS TYPE x
#define ARGUMENTS x
#define OTHER 1.0
#else
#define ARGUMENTS x, y
#ifdef SCALING
#define PARAMETERS TYPE x, int y
#define OTHER 1.0
#else
#define PARAMETERS TYPE x, TYPE y
#define OTHER y
#endif
#endif

REPLACEABLE TYPE with_errno(PARAMETERS) __asm__(NAME);

TYPE with_errno(PARAMETERS) {
  int before = errno;
  TYPE result = PLAIN(ARGUMENTS);
  int is_finite = __builtin_isfinite(x) & __builtin_isfinite(OTHER);
  int is_outside_domain = __builtin_isnan(result) & !__builtin_isnan(x) & !__builtin_isnan(OTHER);
  int is_outside_range = is_finite & (__builtin_isinf(result) | UNDERFLOWS & (result == 0) & (x != 0));
  #ifdef STEPS
  is_outside_range = __builtin_isfinite(x) & !__builtin_isnan(y) & (x != 0) & (x != y) & !__builtin_isnormal(result);
#endif

  errno = is_outside_domain ? EDOM : is_outside_range ? ERANGE : before;
  return result;
}
