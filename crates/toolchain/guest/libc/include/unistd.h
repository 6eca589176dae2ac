/* musl's header, with glibc's rule that a program which asks for plain POSIX gets a getopt that stops at an operand. */
#include_next <unistd.h>

#if (defined _POSIX_C_SOURCE || defined _POSIX_SOURCE) && !defined _GNU_SOURCE && !defined _GETOPT_H &&                \
    !defined __cplusplus
int getopt(int, char *const[], const char *) __asm__("__posix_getopt");
#endif
