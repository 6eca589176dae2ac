// Checks of accesses against the shadow: those that the pass inserts, and those of whole ranges.
#include "hooks.h"
#include "native/report.h"
#include "shadow.h"
#include <sys/syscall.h>

static const char *finding(uintptr_t address) {
  const uint8_t *poison = shadow(address);
  switch (*poison < 8 ? poison[1] : *poison) {
  case RETURNED:
    return "stack-use-after-return";
  case OUT_OF_SCOPE:
    return "stack-use-after-scope";
  case FREED:
    return "heap-use-after-free";
  case HEAP_EDGE:
    return "heap-buffer-overflow";
  case GLOBAL_EDGE:
    return "global-buffer-overflow";
  default:
    return "stack-buffer-overflow";
  }
}

void __anabranch_check_read(const void *start, size_t size) {
  uintptr_t address = (uintptr_t)start, end = address + size;
  if (end < address)
    __anabranch_report("negative-size-param");
  for (; address < end; address = (address | 7) + 1) {
    int8_t usable = *shadow(address);
    uintptr_t last = (address | 7) < end ? address | 7 : end - 1;
    if (usable && (int)(last % 8) >= usable)
      __anabranch_report(finding(address));
  }
}

void __anabranch_check_overlap(const void *a, size_t a_size, const void *b, size_t b_size) {
  if (a_size && b_size && (uintptr_t)a < (uintptr_t)b + b_size && (uintptr_t)b < (uintptr_t)a + a_size)
    __anabranch_report("param-overlap");
}

// The distance between the poison on both sides, or 0 if there is none near enough, as in a mapping.
size_t __anabranch_object_size(const void *address) {
  const ptrdiff_t farthest = 1 << 27;
  const uint8_t *first = shadow((uintptr_t)address), *last = first;
  while (last - first < farthest && first != shadow(0) && !first[-1])
    first--;
  while (last - first < farthest && !*last)
    last++;
  return last - first < farthest ? (last - first) * 8 + (*last < 8 ? *last : 0) : 0;
}

void __anabranch_check_transfer(long number, long buffer, long size) {
  if (number == SYS_read || number == SYS_write || number == SYS_pread64 || number == SYS_pwrite64)
    __anabranch_check_read((const void *)buffer, size);
  if (number == SYS_readv || number == SYS_writev)
    for (const size_t *part = (const size_t *)buffer; size > 0; size -= part[1], part += 2)
      __anabranch_check_read((const void *)part[0], part[1] < (size_t)size ? part[1] : size);
}

static _Noreturn void report(const void *address, size_t size) {
  __anabranch_check_read(address, size);
  __anabranch_report(finding((uintptr_t)address));
}

#define ACCESS(name, size)                                                                                             \
  void __asan_report_##name##size(const void *address) { report(address, size); }                                      \
  void __asan_##name##size(const void *address) { __anabranch_check_read(address, size); }

#define ACCESSES(name)                                                                                                 \
  ACCESS(name, 1) ACCESS(name, 2) ACCESS(name, 4) ACCESS(name, 8) ACCESS(name, 16)                                     \
  void __asan_report_##name##_n(const void *address, size_t size) { report(address, size); }                           \
  void __asan_##name##N(const void *address, size_t size) { __anabranch_check_read(address, size); }

ACCESSES(load)
ACCESSES(store)

void *__asan_memset(void *to, int byte, size_t size) {
  __anabranch_check_read(to, size);
  fill(to, byte, size);
  return to;
}

void *__asan_memmove(void *to, const void *from, size_t size) {
  __anabranch_check_read(from, size);
  __anabranch_check_read(to, size);
  char *out = to;
  if ((uintptr_t)to - (uintptr_t)from >= size)
    __asm__ volatile("rep movsb" : "+D"(out), "+S"(from), "+c"(size) : : "memory");
  else
    while (size--)
      out[size] = ((const char *)from)[size];
  return to;
}

// Compilers copy a structure onto itself with memcpy.
void *__asan_memcpy(void *to, const void *from, size_t size) {
  if (to != from)
    __anabranch_check_overlap(to, size, from, size);
  return __asan_memmove(to, from, size);
}

REPLACEABLE void *memset(void *to, int byte, size_t size) { return __asan_memset(to, byte, size); }
REPLACEABLE void *memmove(void *to, const void *from, size_t size) { return __asan_memmove(to, from, size); }
REPLACEABLE void *memcpy(void *to, const void *from, size_t size) { return __asan_memcpy(to, from, size); }
