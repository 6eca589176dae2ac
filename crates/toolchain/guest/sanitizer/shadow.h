// The shadow memory of LLVM's AddressSanitizer pass: a byte for every 8, which is 0 if all 8 may be used, 1 to 7 if
// only that many may, and otherwise says why none may.
#pragma once
#include <stddef.h>
#include <stdint.h>

enum poison {
  STACK_LEFT = 0xf1,
  STACK_MIDDLE = 0xf2,
  STACK_RIGHT = 0xf3,
  RETURNED = 0xf5,
  OUT_OF_SCOPE = 0xf8,
  GLOBAL_EDGE = 0xf9,
  HEAP_EDGE = 0xfa,
  FREED = 0xfd,
};

static inline uint8_t *shadow(uintptr_t address) { return (uint8_t *)((address >> 3) + 0x7fff8000); }

static inline uintptr_t round_up(uintptr_t value, uintptr_t unit) { return (value + unit - 1) & -unit; }

static inline void fill(void *start, int byte, size_t size) {
  __asm__ volatile("rep stosb" : "+D"(start), "+c"(size) : "a"(byte) : "memory");
}

// `start` and `end` are multiples of 8.
static inline void mark(uintptr_t start, uintptr_t end, int poison) { fill(shadow(start), poison, (end - start) / 8); }

// Poisons what lies between the end of an object and `end`, which is a multiple of 8.
static inline void mark_edge(uintptr_t object_end, uintptr_t end, int poison) {
  if (object_end % 8)
    *shadow(object_end) = object_end % 8;
  mark(round_up(object_end, 8), end, poison);
}

// Addresses that cost nothing until they are used. At `start`, or anywhere if that is 0.
uintptr_t __anabranch_reserve(uintptr_t start, size_t size);
