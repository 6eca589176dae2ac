/* The macros of glibc and the BSDs that programs commonly take from this header. */
#ifndef _SYS_CDEFS_H
#define _SYS_CDEFS_H
#include <features.h>

#ifdef __cplusplus
#define __BEGIN_DECLS extern "C" {
#define __END_DECLS }
#else
#define __BEGIN_DECLS
#define __END_DECLS
#endif

/* Empty, since a program may use it to declare again what musl declares without it. */
#ifndef __THROW
#define __THROW
#endif
#ifndef __THROWNL
#define __THROWNL
#endif
#ifndef __nonnull
#define __nonnull(positions) __attribute__((__nonnull__ positions))
#endif
#ifndef __wur
#define __wur
#endif
#ifndef __always_inline
#define __always_inline __inline __attribute__((__always_inline__))
#endif

#define __P(parameters) parameters
#define __CONCAT(a, b) a##b
#define __STRING(words) #words
#endif
