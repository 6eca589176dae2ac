/* musl's header with glibc's declaration. */
#define ioctl __anabranch_unused_ioctl
#include_next <sys/ioctl.h>
#undef ioctl

#ifdef __cplusplus
extern "C"
#endif
__attribute__((__nothrow__)) int ioctl(int, unsigned long, ...);
