// Runs a generated program on all 65,536 inputs in one process, and writes a `struct outcome` for each to stdout.
// Arithmetic is checked by clang's own instrumentation, and memory against a list of objects.
#include <assert.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// In the order of KINDS in oracle.py.
enum {
  ASSERTION = 1 << 0,
  ABORT = 1 << 1,
  DIVISION_BY_ZERO = 1 << 2,
  SIGNED_OVERFLOW = 1 << 3,
  INVALID_SHIFT = 1 << 4,
  OUT_OF_BOUNDS = 1 << 5,
  NULL_DEREFERENCE = 1 << 6,
  USE_AFTER_FREE = 1 << 7,
  DOUBLE_FREE = 1 << 8,
  INVALID_FREE = 1 << 9,
  OVERLAPPING_COPY = 1 << 10,
  READ_ONLY_WRITE = 1 << 11,
};

static struct outcome {
  // A hash of the way taken at each branch.
  uint64_t path;
  uint64_t output;
  // One operation can be wrong in several ways at once.
  uint16_t kinds;
  uint16_t line;
  uint32_t code;
  uint8_t marks[32];
} outcome;

static jmp_buf ending;

static uint64_t mix(uint64_t hash, unsigned value) { return (hash + value + 1) * 0x100000001b3; }

static void fail_if(unsigned kinds, int line) {
  if (kinds) {
    outcome.kinds = kinds;
    outcome.line = line;
    _longjmp(ending, 1);
  }
}

struct site {
  const char *file;
  uint32_t line, column;
};

void __ubsan_handle_add_overflow(struct site *site) { fail_if(SIGNED_OVERFLOW, site->line); }
void __ubsan_handle_sub_overflow(struct site *site) { fail_if(SIGNED_OVERFLOW, site->line); }
void __ubsan_handle_mul_overflow(struct site *site) { fail_if(SIGNED_OVERFLOW, site->line); }
void __ubsan_handle_negate_overflow(struct site *site) { fail_if(SIGNED_OVERFLOW, site->line); }
void __ubsan_handle_shift_out_of_bounds(struct site *site) { fail_if(INVALID_SHIFT, site->line); }

// Only divisions of up to 64 bits can fail in these programs, so the divisor comes by value.
void __ubsan_handle_divrem_overflow(struct site *site, uintptr_t dividend, uintptr_t divisor) {
  fail_if(divisor ? SIGNED_OVERFLOW : DIVISION_BY_ZERO, site->line);
}

static struct object {
  char *start;
  size_t size;
  int ended, read_only;
} objects[1 << 14], *next_object;

static _Alignas(16) char heap[1 << 20], *next_block;

static void track(const void *start, size_t size, int read_only) {
  assert(next_object < objects + sizeof objects / sizeof *objects);
  *next_object++ = (struct object){(char *)start, size, 0, read_only};
}

// The programs keep each pointer inside its object. The newest object wins, since frames use the same addresses again.
static struct object *object_of(const void *pointer) {
  struct object *object = next_object;
  do
    assert(object > objects);
  while ((uintptr_t)pointer - (uintptr_t)(--object)->start >= object->size);
  return object;
}

static unsigned faults(const void *pointer, __int128 offset, size_t size, int writes) {
  if (!size)
    return 0;
  if (!pointer)
    return NULL_DEREFERENCE;
  struct object *object = object_of(pointer);
  offset += (char *)pointer - object->start;
  return (offset < 0 || offset + size > object->size ? OUT_OF_BOUNDS : 0) | (object->ended ? USE_AFTER_FREE : 0) |
         (writes && object->read_only ? READ_ONLY_WRITE : 0);
}

static void *element(const void *pointer, int64_t index, size_t size, int writes, int line) {
  fail_if(faults(pointer, (__int128)index * size, size, writes), line);
  return (char *)pointer + index * (int64_t)size;
}

static void copy(void *to, const void *from, size_t size, int may_overlap, int line) {
  uintptr_t distance = (uintptr_t)to > (uintptr_t)from ? (char *)to - (char *)from : (char *)from - (char *)to;
  // As for AddressSanitizer, a copy onto itself is no bug. Distinct objects overlap only out of bounds.
  int overlaps = !may_overlap && distance && distance < size && to && from && object_of(to) == object_of(from);
  fail_if(faults(to, 0, size, 1) | faults(from, 0, size, 0) | (overlaps ? OVERLAPPING_COPY : 0), line);
  memmove(to, from, size);
}

static void fill(void *to, int byte, size_t size, int line) {
  fail_if(faults(to, 0, size, 1), line);
  memset(to, byte, size);
}

static void *allocate(size_t size) {
  char *block = next_block;
  next_block += (size + 15) / 16 * 16;
  assert(next_block < heap + sizeof heap);
  track(block, size, 0);
  return memset(block, 0, size);
}

static struct object *release(void *block, int line) {
  struct object *object = object_of(block);
  fail_if((object->ended ? DOUBLE_FREE : 0) | (object->start != block ? INVALID_FREE : 0), line);
  object->ended = 1;
  return object;
}

static void *reallocate(void *block, size_t size, int line) {
  size_t old_size = release(block, line)->size;
  return memcpy(allocate(size), block, size < old_size ? size : old_size);
}

static void print(const char *format, ...) {
  char text[128];
  va_list list;
  va_start(list, format);
  int length = vsnprintf(text, sizeof text, format, list);
  va_end(list);
  for (int i = 0; i < length; i++)
    outcome.output = mix(outcome.output, (uint8_t)text[i]);
}

#define ORACLE
#define AT(pointer, index) (*(__typeof__(&*(pointer)))element(pointer, index, sizeof *(pointer), 0, __LINE__))
#define SET(pointer, index) (*(__typeof__(&*(pointer)))element(pointer, index, sizeof *(pointer), 1, __LINE__))
#define TRACK(array) track(array, sizeof array, 0)
#define END(array) (object_of(array)->ended = 1)
#define TURN(number) (outcome.path = mix(outcome.path, number))
#define MARK(number) (TURN(number), outcome.marks[number / 8] |= 1 << number % 8)
#define memcpy(to, from, size) copy(to, from, size, 0, __LINE__)
#define memmove(to, from, size) copy(to, from, size, 1, __LINE__)
#define memset(to, byte, size) fill(to, byte, size, __LINE__)
#define malloc(size) allocate(size)
#define calloc(count, size) allocate((count) * (size))
#define realloc(block, size) reallocate(block, size, __LINE__)
#define free(block) release(block, __LINE__)
#define printf print
#define abort() fail_if(ABORT, __LINE__)
#define exit(status) (outcome.code = (uint8_t)(status), _longjmp(ending, 1))
#define __assert_fail(...) fail_if(ASSERTION, __LINE__)

#include "program.c"

#define SAVE(name) char name##_at_start[sizeof name]; (memcpy)(name##_at_start, name, sizeof name);
#define RESTORE(name) (memcpy)(name, name##_at_start, sizeof name), track(name, sizeof name, 0);
#define TRACK_CONSTANT(name) track(name, sizeof name, 1);

int main(void) {
  GLOBALS(SAVE)
  for (volatile int input = 0; input < 1 << 16; input++) {
    outcome = (struct outcome){0};
    next_object = objects;
    next_block = heap;
    GLOBALS(RESTORE)
    CONSTANTS(TRACK_CONSTANT)
    if (!_setjmp(ending))
      outcome.code = (uint8_t)run(input >> 8, input & 255);
    fwrite(&outcome, sizeof outcome, 1, stdout);
  }
}
