/* musl's header, with GNU's additions. As in glibc, strerror_r is GNU's under _GNU_SOURCE, and POSIX's otherwise. */
#define strerror_r __anabranch_unused_strerror_r
#include_next <string.h>
#undef strerror_r

#ifdef __cplusplus
extern "C" {
#endif
#ifdef _GNU_SOURCE
char *strerror_r(int, char *, size_t);
void *rawmemchr(const void *, int);
#elif defined _POSIX_SOURCE || defined _POSIX_C_SOURCE || defined _XOPEN_SOURCE || defined _BSD_SOURCE
int strerror_r(int, char *, size_t) __asm__("__xpg_strerror_r");
#endif
#ifdef __cplusplus
}
#endif
