// The engine rounds to nearest and keeps no flags. fetestexcept and __fesetround stay undefined, so that a path which
// depends on either ends as unsupported.
#include "hooks.h"
#include <fenv.h>

REPLACEABLE int feclearexcept(int flags) { return 0; }
REPLACEABLE int feraiseexcept(int flags) { return 0; }
REPLACEABLE int fegetround(void) { return FE_TONEAREST; }
REPLACEABLE int fegetenv(fenv_t *environment) { return 0; }
REPLACEABLE int fesetenv(const fenv_t *environment) { return 0; }
