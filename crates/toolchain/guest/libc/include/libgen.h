/* musl's header. As in glibc, it turns GNU's basename into POSIX's. */
#ifndef basename
#define basename __xpg_basename
#endif
#include_next <libgen.h>
