// musl's own fails in a static program, where the user's real build would load the library.
#include "hooks.h"
#include <dlfcn.h>

REPLACEABLE void *dlopen(const char *file, int mode) {
  __anabranch_unsupported("dlopen; link the library instead");
  return 0;
}
