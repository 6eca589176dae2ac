// The operators `new` and `delete`, which tell the engine whose block each is. A program may replace any of them, and
// each calls the one that the standard says it does.
#include "hooks.h"
#include <new>
#include <stdlib.h>

using std::align_val_t, std::nothrow_t;

static void *allocate(size_t size, size_t alignment) {
  for (;;) {
    if (void *block = alignment ? aligned_alloc(alignment, size) : malloc(size))
      return __anabranch_claim(block, NEW, alignment), block;
    std::new_handler handler = std::get_new_handler();
    handler ? handler() : throw std::bad_alloc();
  }
}

static void *as_array(void *block, size_t alignment) { return __anabranch_claim(block, NEW_ARRAY, alignment), block; }

REPLACEABLE void *operator new(size_t size) { return allocate(size, 0); }
REPLACEABLE void *operator new(size_t size, align_val_t to) { return allocate(size, size_t(to)); }
REPLACEABLE void *operator new[](size_t size) { return as_array(operator new(size), 0); }
REPLACEABLE void *operator new[](size_t size, align_val_t to) { return as_array(operator new(size, to), size_t(to)); }

REPLACEABLE void operator delete(void *block) noexcept {
  __anabranch_disclaim(block, NEW, 0, ANY_SIZE);
  free(block);
}

REPLACEABLE void operator delete(void *block, align_val_t to) noexcept {
  __anabranch_disclaim(block, NEW, size_t(to), ANY_SIZE);
  free(block);
}

REPLACEABLE void operator delete[](void *block) noexcept {
  __anabranch_disclaim(block, NEW_ARRAY, 0, ANY_SIZE);
  operator delete(block);
}

REPLACEABLE void operator delete[](void *block, align_val_t to) noexcept {
  __anabranch_disclaim(block, NEW_ARRAY, size_t(to), ANY_SIZE);
  operator delete(block, to);
}

#define OR_NULL(call)                                                                                                  \
  try {                                                                                                                \
    return call;                                                                                                       \
  } catch (...) {                                                                                                      \
    return nullptr;                                                                                                    \
  }

// The forms that do not throw, and those that know the size.
#define OTHER_FORMS(create, destroy, allocator)                                                                        \
  REPLACEABLE void *create(size_t size, const nothrow_t &) noexcept { OR_NULL(create(size)) }                          \
  REPLACEABLE void *create(size_t size, align_val_t to, const nothrow_t &) noexcept { OR_NULL(create(size, to)) }      \
  REPLACEABLE void destroy(void *block, const nothrow_t &) noexcept { destroy(block); }                                \
  REPLACEABLE void destroy(void *block, align_val_t to, const nothrow_t &) noexcept { destroy(block, to); }            \
  REPLACEABLE void destroy(void *block, size_t size) noexcept {                                                        \
    __anabranch_disclaim(block, allocator, 0, size);                                                                   \
    destroy(block);                                                                                                    \
  }                                                                                                                    \
  REPLACEABLE void destroy(void *block, size_t size, align_val_t to) noexcept {                                        \
    __anabranch_disclaim(block, allocator, size_t(to), size);                                                          \
    destroy(block, to);                                                                                                \
  }

OTHER_FORMS(operator new, operator delete, NEW)
OTHER_FORMS(operator new[], operator delete[], NEW_ARRAY)
