// As in glibc, rand is random under another name.
#include "hooks.h"
#include <stdlib.h>

REPLACEABLE void srand(unsigned seed) { srandom(seed); }
REPLACEABLE int rand(void) { return random(); }
