// What holds a native run to its test: the schedule, the calls that fail, the peers, the clock and the random bytes.
//
// The hooks stand in front of the system's C library, in the program or in a library that is preloaded. With BUILT they stand in
// front of our own, in a module whose calls were renamed. No sanitizer sees this code, so it adds no order between threads.
#pragma once
#define _GNU_SOURCE
#include "harness/linux.h"
#include "native/world.h"
#include <errno.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

// replay/plan.rs writes these, one after the other. Each field has 64 bits.
enum { FREES_AT_END = 1, HAS_CLOCK = 2, IS_IDLE = 4 };
struct plan {
  uint64_t flags, clock, steps, failures, peers, pieces, layers, bytes, random;
};
enum { HAS_RESULT = 1, HAS_ELAPSED = 2, THEN_ALONE = 4, THEN_UNFORCED = 8 };
struct step {
  uint64_t thread, points, flags, result, elapsed, creates;
};
// One of a read or a write has the number 0.
struct failure {
  uint64_t call, number, error, descriptor, is_write, offset, length;
};
struct peer {
  uint64_t start, length, first_piece, pieces;
};
// A function of Rust's that decides whether an atomic operation under it counts, or leaves that to its caller.
struct layer {
  uint64_t start, end, is_runtime;
};

// The plan is null until the program starts.
extern struct forcing {
  const struct plan *plan;
  const struct step *steps;
  const struct failure *failures;
  const struct peer *peers;
  const uint64_t *pieces;
  const struct layer *layers;
  const unsigned char *bytes, *random;
} __anabranch_forcing;
#define FORCING __anabranch_forcing

void __anabranch_start_schedule(void);
void __anabranch_start_transfers(void);
void __anabranch_start_calls(void);
// Whether an address is in the code of a library with this name.
int __anabranch_is_in(const void *address, int library);
enum { LIBC, LIBCXXABI };

// Waits for the thread's turn, and returns its step. It returns null if the threads run freely.
const struct step *__anabranch_point(void);
// The same before a thread or a process is created, which may end a time of being alone.
const struct step *__anabranch_creation_point(void);
void __anabranch_thread_starts(uint64_t number);
void __anabranch_thread_ends(void);
void __anabranch_process_ends(void);

// Whether this call of a function is to fail. It then sets errno.
int __anabranch_fails(int call);

// The hooks around a system call. The first two return whether they have answered it, and may change its arguments.
struct transfer {
  long number, arguments[7], result;
  struct { void *base; size_t length; } parts[8], *original;
  long original_count;
  char address[128];
  int peer;
};
int __anabranch_inject(struct transfer *call);
int __anabranch_before(struct transfer *call);
void __anabranch_after(struct transfer *call);

#pragma GCC visibility pop

typedef long function(long, long, long, long, long, long, long);
#define PARAMETERS long a, long b, long c, long d, long e, long f, long g
#define ARGUMENTS a, b, c, d, e, f, g
#define WEAK __attribute__((__weak__))

// HOOK(name) starts the definition that takes the place of a function, and REAL(name) is that function.
#ifdef BUILT
#define SYMBOL(name) "__anabranch_hook_" #name
#define REAL(name) ({ extern WEAK function *const __anabranch_real_##name; __anabranch_real_##name; })
#else
void *dlsym(void *handle, const char *name);
#define SYMBOL(name) #name
#define REAL(name)                                                                                                     \
  ({                                                                                                                   \
    extern WEAK function __interceptor_##name;                                                                         \
    static function *found;                                                                                            \
    found ?: (found = __interceptor_##name ?: dlsym((void *)-1, #name));                                               \
  })
#endif
#define HOOK(name)                                                                                                     \
  function __anabranch_hook_##name __asm__(SYMBOL(name));                                                              \
  long __anabranch_hook_##name(PARAMETERS)

enum call {
#define NAME(name) CALL_##name,
#define CALL(...)
#include "calls.def"
#undef NAME
#undef CALL
  CALLS
};
