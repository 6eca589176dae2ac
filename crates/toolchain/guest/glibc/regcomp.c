// musl's regcomp, compiled with glibc's layout of `regex_t` and `regmatch_t`.
#include "libc/include/regex.h"

#include "../regex/regcomp.c"
