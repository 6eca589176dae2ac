/* musl's header, with glibc's declaration of ioctl. */
#include <sys/ioctl.h>

#define ioctl __anabranch_unused_ioctl
#include_next <stropts.h>
#undef ioctl
