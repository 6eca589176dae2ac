/* musl's header, with GNU's additions. Its strerror_r is POSIX's, which glibc/homonyms.c has under another name. */
#include_next <string.h>

#ifdef __cplusplus
extern "C" {
#endif
#if defined _POSIX_SOURCE || defined _POSIX_C_SOURCE || defined _XOPEN_SOURCE || defined _GNU_SOURCE ||                \
    defined _BSD_SOURCE
int strerror_r(int, char *, size_t) __asm__("__xpg_strerror_r");
#endif
#ifdef _GNU_SOURCE
void *rawmemchr(const void *, int);
#endif
#ifdef __cplusplus
}
#endif
