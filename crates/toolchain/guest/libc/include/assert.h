/* musl's header with glibc's declaration, which the tasks of SV-COMP and other programs repeat. */
#define __assert_fail __anabranch_unused_assert_fail
#include_next <assert.h>
#undef __assert_fail

#ifdef __cplusplus
extern "C"
#endif
__attribute__((__noreturn__, __nothrow__)) void __assert_fail(const char *, const char *, unsigned, const char *);
