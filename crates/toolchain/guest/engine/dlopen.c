// musl's own fails in a static program, where the user's real build would load the library .
#include "hooks.h"
#include <dlfcn.h>

REPLACEABLE void *dlopen(const char *file, int mode) {
  __anabranch_unsupported("dlopen of a library that the run lacks; build it with `anabranch cc -shared`, and name it as an input");
  return 0;
}
