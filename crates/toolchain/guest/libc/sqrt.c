// Square roots as one operation, which the solver knows, in place of musl's iteration over a table.
#include "hooks.h"

REPLACEABLE float sqrtf(float x) { return __builtin_elementwise_sqrt(x); }
REPLACEABLE double sqrt(double x) { return __builtin_elementwise_sqrt(x); }
