// Lets one thread or process run at a time, in the order of the test's steps. A thread has its turn from one of its
// scheduling points up to the next.
#include "forcing.h"
#include <poll.h>

enum mode { ALONE, FORCED, FREE };
enum { FUTEX_WAIT = 0, FUTEX_WAKE = 1 };
// Threads look at the schedule this often, and give up on it if it has not moved after so many looks.
enum { LOOK = 20000000, PATIENCE = 250 };

static volatile struct {
  uint32_t cursor, mode;
  // How many points of the current step have been passed, and whether its last is under way.
  uint64_t passed, is_taken;
  long ending_process;
} *state;
static __thread uint64_t self = 1;
static __thread int has_turn;

void __anabranch_start_schedule(void) { state = __anabranch_shared(sizeof *state); }

static void wake_all(void) { LINUX(futex, &state->cursor, FUTEX_WAKE, INT32_MAX); }

static void set_free(void) {
  state->mode = FREE;
  __anabranch_free_clock();
  wake_all();
}

static void finish_turn(void) {
  if (!has_turn || state->mode != FORCED)
    return;
  has_turn = 0;
  const struct step *step = &FORCING.steps[state->cursor];
  if (++state->passed < step->points)
    return;
  state->passed = state->is_taken = 0;
  if (step->flags & THEN_ALONE)
    state->mode = ALONE;
  state->cursor++;
  if (state->cursor == FORCING.plan->steps && FORCING.plan->flags & FREES_AT_END)
    set_free();
  wake_all();
}

// What a process leaves behind, such as its status and the end of its pipes, is there only once it is gone.
static void await_ending_process(void) {
  long id = state->ending_process;
  if (!id || id == LINUX(getpid))
    return;
  state->ending_process = 0;
  struct pollfd process = {LINUX(pidfd_open, id, 0), POLLIN};
  LINUX(poll, &process, 1, process.fd < 0 ? 50 : 5000);
  LINUX(close, process.fd);
}

const struct step *__anabranch_point(void) {
  if (!FORCING.plan || state->mode != FORCED)
    return 0;
  int was_last = has_turn;
  finish_turn();
  for (uint32_t looks = 0, seen = -1; state->mode == FORCED;) {
    uint32_t cursor = state->cursor, count = FORCING.plan->steps;
    const struct step *step = &FORCING.steps[cursor];
    if (cursor < count && step->thread == self) {
      await_ending_process();
      has_turn = 1;
      state->is_taken = state->passed + 1 == step->points;
      if (state->is_taken && step->flags & THEN_UNFORCED)
        set_free();
      return step;
    }
    looks = seen == cursor + state->passed ? looks + 1 : 0;
    seen = cursor + state->passed;
    // The thread that takes the last step of a test that hangs may never come to another point.
    int has_ended = cursor + 1 == count && state->is_taken && FORCING.plan->flags & FREES_AT_END && looks > 1;
    if (has_ended || looks > PATIENCE || cursor == count && was_last && !looks && FORCING.steps[count - 1].thread == self)
      set_free();
    else
      LINUX(futex, &state->cursor, FUTEX_WAIT, cursor, (&(struct timespec){0, LOOK}));
  }
  return 0;
}

const struct step *__anabranch_creation_point(void) {
  if (!FORCING.plan)
    return 0;
  finish_turn();
  if (state->mode == ALONE && state->cursor < FORCING.plan->steps) {
    state->mode = FORCED;
    __anabranch_hold_clock();
  }
  const struct step *step = __anabranch_point();
  if (!step)
    __anabranch_free_clock();
  return step;
}

void __anabranch_thread_starts(uint64_t number) {
  self = number;
  has_turn = 0;
  __anabranch_point();
}

void __anabranch_thread_ends(void) {
  if (FORCING.plan)
    finish_turn();
}

void __anabranch_process_ends(void) {
  if (__anabranch_point()) {
    state->ending_process = LINUX(getpid);
    finish_turn();
  }
}

static const struct layer *layer_at(uint64_t address) {
  const struct layer *first = FORCING.layers;
  for (uint64_t count = FORCING.plan->layers; count > 1;) {
    uint64_t half = count / 2;
    first += first[half].start <= address ? half : 0;
    count -= half;
  }
  return FORCING.plan->layers && first->start <= address && address < first->end ? first : 0;
}

// Comes before each atomic operation of the program's.
void __anabranch_atomic_point(void) {
  if (!FORCING.plan || state->mode != FORCED)
    return;
  const struct layer *layer;
  for (void **frame = __builtin_frame_address(0); (layer = layer_at((uint64_t)frame[1] - 1)); frame = frame[0])
    if (layer->is_runtime)
      return;
  __anabranch_point();
}
