/* musl's header with glibc's BUFSIZ, so that an array of that size overflows in both or in neither. */
#include_next <stdio.h>

#undef BUFSIZ
#define BUFSIZ 8192
