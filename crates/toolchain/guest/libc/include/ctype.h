/* musl's header without its macros, which would branch in unoptimised code and give other true values than glibc. */
#include_next <ctype.h>

#undef isalpha
#undef isdigit
#undef isgraph
#undef islower
#undef isprint
#undef isspace
#undef isupper
