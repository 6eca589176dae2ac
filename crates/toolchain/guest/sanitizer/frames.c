// Poison for variables: globals, allocas, and frames that live off the stack so that a use after return is seen.
#include "shadow.h"

struct global {
  uintptr_t start, size, size_with_edge, unused[5];
};

void __asan_register_globals(const struct global *globals, size_t count) {
  for (const struct global *global = globals; global != globals + count; global++)
    mark_edge(global->start + global->size, global->start + global->size_with_edge, GLOBAL_EDGE);
}

void __asan_unregister_globals(void) {}

void __asan_alloca_poison(uintptr_t start, size_t size) {
  mark(start - 32, start, STACK_LEFT);
  mark_edge(start + size, round_up(start + size, 32) + 32, STACK_RIGHT);
}

void __asan_allocas_unpoison(uintptr_t top, uintptr_t bottom) {
  if (top && top < bottom)
    mark(top, bottom, 0);
}

void __asan_poison_stack_memory(uintptr_t start, size_t size) { mark(start, round_up(start + size, 8), OUT_OF_SCOPE); }

void __asan_unpoison_stack_memory(uintptr_t start, size_t size) {
  mark(start, start + size, 0);
  if (size % 8)
    *shadow(start + size) = size % 8;
}

#define SET_SHADOW(byte)                                                                                               \
  void __asan_set_shadow_##byte(void *start, size_t size) { fill(start, 0x##byte, size); }

SET_SHADOW(00) SET_SHADOW(01) SET_SHADOW(02) SET_SHADOW(03) SET_SHADOW(04) SET_SHADOW(05) SET_SHADOW(06)
SET_SHADOW(07) SET_SHADOW(f1) SET_SHADOW(f2) SET_SHADOW(f3) SET_SHADOW(f5) SET_SHADOW(f8)

int __asan_option_detect_stack_use_after_return = 1;

enum { CLASSES = 11, SLOTS = 4096 };

// Frames of class N have 64 << N bytes, and are taken in turn from a ring. The last word of a frame points to its
// flag, which the function's own epilogue clears.
static struct ring {
  uintptr_t start;
  unsigned next;
  uint8_t taken[SLOTS];
} rings[CLASSES];

// With 0, the function uses the real stack.
static uintptr_t take_frame(int class) {
  struct ring *ring = &rings[class];
  size_t size = 64UL << class, slot = __sync_fetch_and_add(&ring->next, 1) % SLOTS;
  if (!ring->start)
    ring->start = __anabranch_reserve(0, size * SLOTS);
  if (ring->taken[slot])
    return 0;
  ring->taken[slot] = 1;
  uintptr_t frame = ring->start + slot * size;
  ((uint8_t **)(frame + size))[-1] = &ring->taken[slot];
  mark(frame, frame + size, 0);
  return frame;
}

static void leave_frame(int class, uintptr_t frame) {
  uintptr_t end = frame + (64UL << class);
  *((uint8_t **)end)[-1] = 0;
  mark(frame, end, RETURNED);
}

#define CLASS(n)                                                                                                       \
  uintptr_t __asan_stack_malloc_##n(void) { return take_frame(n); }                                                    \
  void __asan_stack_free_##n(uintptr_t frame) { leave_frame(n, frame); }

CLASS(0) CLASS(1) CLASS(2) CLASS(3) CLASS(4) CLASS(5) CLASS(6) CLASS(7) CLASS(8) CLASS(9) CLASS(10)
