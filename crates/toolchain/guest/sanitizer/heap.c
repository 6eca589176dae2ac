// An allocator that puts poison around each block and never uses an address twice.
#define _GNU_SOURCE
#include "harness/linux.h"
#include "hooks.h"
#include "native/report.h"
#include "shadow.h"
#include <sys/mman.h>

#define ARENA (1UL << 40)
#define LARGEST (1UL << 33)
enum { EDGE = 128, PAGE = 4096 };

// It lies just before the block, in the poison. `self` tells a block's start from any other address.
struct header {
  size_t size;
  uintptr_t self : 63, freed : 1;
};

static uintptr_t arena, used;

void *__asan_memmove(void *to, const void *from, size_t size);

static void *allocate(size_t alignment, size_t size) {
  if (!arena)
    arena = __anabranch_reserve(0, ARENA);
  if (size > LARGEST || alignment > LARGEST || alignment & (alignment - 1))
    return 0;
  if (alignment < 16)
    alignment = 16;
  size_t room = round_up(size, 16) + alignment + 2 * EDGE, offset = __sync_fetch_and_add(&used, room);
  if (offset + room > ARENA)
    return 0;
  uintptr_t start = arena + offset, block = round_up(start + EDGE, alignment);
  mark(start, block, HEAP_EDGE);
  mark_edge(block + size, start + room, HEAP_EDGE);
  ((struct header *)block)[-1] = (struct header){size, block, 0};
  return (void *)block;
}

static struct header *live_header(const void *block) {
  struct header *header = (struct header *)block - 1;
  if ((uintptr_t)header - arena >= used || header->self != (uintptr_t)block)
    __anabranch_report("bad-free");
  if (header->freed)
    __anabranch_report("double-free");
  return header;
}

static void release(void *block) {
  struct header *header = live_header(block);
  header->freed = 1;
  uintptr_t start = (uintptr_t)block, end = start + header->size, first_page = round_up(start, PAGE);
  mark(start, round_up(end, 8), FREED);
  if (first_page + PAGE <= end)
    LINUX(madvise, first_page, (end & -PAGE) - first_page, MADV_DONTNEED);
}

REPLACEABLE void *malloc(size_t size) { return allocate(0, size); }
REPLACEABLE void *aligned_alloc(size_t alignment, size_t size) { return allocate(alignment, size); }
REPLACEABLE size_t malloc_usable_size(void *block) { return block ? live_header(block)->size : 0; }

REPLACEABLE void free(void *block) {
  if (block)
    release(block);
}

// Fresh addresses hold zeros.
REPLACEABLE void *calloc(size_t count, size_t size) {
  return __builtin_mul_overflow(count, size, &size) ? 0 : allocate(0, size);
}

REPLACEABLE void *realloc(void *block, size_t size) {
  if (!block)
    return allocate(0, size);
  size_t old_size = live_header(block)->size;
  void *moved = size ? allocate(0, size) : 0;
  if (moved)
    __asan_memmove(moved, block, old_size < size ? old_size : size);
  if (moved || !size)
    release(block);
  return moved;
}
