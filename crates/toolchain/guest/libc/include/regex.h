/* musl's header with glibc's layout of the two structures, so that bitcode made against glibc can share the library. */
#ifndef ANABRANCH_REGEX_H
#define ANABRANCH_REGEX_H
#include <stddef.h>

#ifndef __DEFINED_regoff_t
#define __DEFINED_regoff_t
typedef int regoff_t;
#endif

/* glibc has `re_nsub` where musl has `__nsub2`. */
#define re_nsub __unused_count
#define __nsub2 __glibc_nsub
#include_next <regex.h>
#undef re_nsub
#undef __nsub2
#define re_nsub __glibc_nsub
#endif
