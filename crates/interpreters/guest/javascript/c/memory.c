// The interpreter's allocator. Each block of the engine's is an object, which keeps symbolic bytes apart but takes long to make.
// So a run on concrete input, such as a fuzzer's, cuts its small blocks from one object.
#include "host.h"
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

enum { ARENA = 256 << 10, LARGEST = 1024, STEP = 8 };

// A block has its size in the word before it.
static uintptr_t arena, used;
static void *unused[LARGEST / STEP + 1];
static enum { NO_INPUT, CONCRETE, SYMBOLIC_INPUT } input;

void anabranch_note_input(int is_symbolic) {
  input = is_symbolic || input == SYMBOLIC_INPUT ? SYMBOLIC_INPUT : CONCRETE;
  if (input == CONCRETE && !arena)
    arena = (uintptr_t)malloc(ARENA);
}

static int is_in_arena(void *block) { return arena && (uintptr_t)block - arena < ARENA; }

// While paths are explored nothing is counted. The counts would differ between states that are otherwise the same, and would
// start the collector at other times than in the run of a test.
static void *counted(JSMallocState *state, void *block, int sign) {
  if (block && !anabranch_traces)
    state->malloc_size += sign * malloc_usable_size(block);
  return block;
}

static void *allocate(JSMallocState *state, size_t size) {
  if (input != CONCRETE || size > LARGEST)
    return counted(state, malloc(anabranch_fix_size(size)), 1);
  size_t steps = (size + STEP - 1) / STEP + !size, *block = unused[steps];
  if (block)
    return unused[steps] = *(void **)block, block;
  if (used + LARGEST + STEP > ARENA)
    return counted(state, malloc(size), 1);
  block = (size_t *)(arena + used);
  used += (steps + 1) * STEP;
  *block = steps;
  return block + 1;
}

static void release(JSMallocState *state, void *block) {
  if (!is_in_arena(block))
    return free(counted(state, block, -1));
  void **first = &unused[((size_t *)block)[-1]];
  *(void **)block = *first;
  *first = block;
}

static void *resize(JSMallocState *state, void *block, size_t size) {
  if (!block || !size)
    return size ? allocate(state, size) : (release(state, block), NULL);
  if (!is_in_arena(block))
    return counted(state, realloc(counted(state, block, -1), anabranch_fix_size(size)), 1);
  size_t room = ((size_t *)block)[-1] * STEP;
  if (size <= room)
    return block;
  void *larger = memcpy(allocate(state, size), block, room);
  release(state, block);
  return larger;
}

static size_t no_slack(const void *block) { return 0; }

const JSMallocFunctions anabranch_memory = {allocate, release, resize, no_slack};
