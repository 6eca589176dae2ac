// Square roots as one operation, which the solver knows, in place of musl's iteration over a table.
#include "hooks.h"
#include <errno.h>

static void check_domain(int is_negative) {
  int before = errno;
  errno = is_negative ? EDOM : before;
}

REPLACEABLE float sqrtf(float x) { return check_domain(x < 0), __builtin_elementwise_sqrt(x); }
REPLACEABLE double sqrt(double x) { return check_domain(x < 0), __builtin_elementwise_sqrt(x); }
