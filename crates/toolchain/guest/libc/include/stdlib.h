/* musl's header, with GNU's additions. */
#include_next <stdlib.h>

#ifdef _GNU_SOURCE
#ifdef __cplusplus
extern "C"
#endif
char *canonicalize_file_name(const char *);
#endif
