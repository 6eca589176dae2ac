// The ways to get memory that musl lacks, or has with other rules than glibc.
#define _GNU_SOURCE
#include "hooks.h"
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

// The break moves within one mapping, whose pages beyond it allow no access.
#define ROOM (1L << 30)
#define ADDRESSES (1L << 46)

static char *start;
static long used;

static long whole_pages(long size) { return (size + 4095) & -4096; }

REPLACEABLE void *sbrk(intptr_t more) {
  if (!start) {
    char *mapping = mmap(0, ROOM, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
      return mapping;
    start = mapping;
  }
  if (more < -used || more > ROOM - used) {
    if (more > 0 && more < ADDRESSES)
      __anabranch_unsupported("a break that grows by more than 1 GiB");
    return errno = ENOMEM, (void *)-1;
  }
  long before = whole_pages(used), after = whole_pages(used + more);
  if (after > before)
    mprotect(start + before, after - before, PROT_READ | PROT_WRITE);
  else if (after < before)
    mmap(start + after, before - after, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  used += more;
  return start + used - more;
}

REPLACEABLE int brk(void *end) { return sbrk((intptr_t)end - (intptr_t)sbrk(0)) == (void *)-1 ? -1 : 0; }

// Any alignment is rounded up to a power of two.
REPLACEABLE void *memalign(size_t alignment, size_t size) {
  if (alignment > SIZE_MAX / 2 + 1)
    return errno = EINVAL, NULL;
  size_t power = 16;
  while (power < alignment)
    power *= 2;
  return aligned_alloc(power, size);
}

REPLACEABLE int posix_memalign(void **block, size_t alignment, size_t size) {
  if (alignment < sizeof *block || alignment & (alignment - 1))
    return EINVAL;
  void *made = aligned_alloc(alignment, size);
  return made ? (*block = made, 0) : ENOMEM;
}
