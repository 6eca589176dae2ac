// The hooks on calls that may fail, that are scheduling points, or that ask for the time or for random bytes. replay/forcing.rs
// writes calls.def, from the lists that the engine counts by.
#include "forcing.h"

enum { IS_POINT = 1, IS_FALLIBLE = 2, ALLOCATES = 4, RETURNS_POINTER = 8 };


static uint64_t *counts;
// Whether a hook has seen the system call that is being made, and whether an allocation would be the C library's own.
static __thread int is_inside, is_allocating;

int __anabranch_fails(int call) {
  if (!FORCING.plan)
    return 0;
  uint64_t number = ++counts[call];
  for (const struct failure *it = FORCING.failures; it < FORCING.failures + FORCING.plan->failures; it++)
    if (it->call == call && it->number == number)
      return errno = it->error, 1;
  return 0;
}

static long returned(long result) { return result < 0 && result > -4096 ? errno = -result, -1 : result; }

// A sleep and a timeout take no time while the clock is ours.
static int asks_clock(struct transfer *it) {
#ifdef BUILT
  return 0;
#else
  return __anabranch_clock_call(it->number, it->arguments, &it->result);
#endif
}

// Makes a call whose arguments are those of a system call, between the hooks for that.
static long transfer(function *real, struct transfer *it) {
  if (__anabranch_before(it) || asks_clock(it))
    return returned(it->result);
  long *a = it->arguments;
  is_inside += it->number >= 0, is_allocating++;
  long result = real(a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
  is_inside -= it->number >= 0, is_allocating--;
  it->result = (int)result == -1 ? -errno : result;
  __anabranch_after(it);
  return result;
}



static long hooked(enum call call, int flags, long number, function *real, long *a, void *caller) {
  if (!FORCING.plan || flags & ALLOCATES && (is_allocating || __anabranch_is_in(caller, LIBC)))
    return real(a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
  if (flags & (IS_FALLIBLE | ALLOCATES) && __anabranch_fails(call)) {
    int error = errno;
    if (call == CALL_close || call == CALL_fclose)
      real(a[0], 0, 0, 0, 0, 0, 0);
    return errno = error, call == CALL_posix_memalign ? error : flags & (ALLOCATES | RETURNS_POINTER) ? 0 : -1;
  }
  // `send`, `recv` and `epoll_wait` have fewer arguments than their system calls.
  if (call == CALL_send || call == CALL_recv || call == CALL_epoll_wait)
    a[4] = a[5] = 0;
  struct transfer it = {number, {a[0], a[1], a[2], a[3], a[4], a[5], a[6]}};
  if (__anabranch_inject(&it))
    return returned(it.result);
  const struct step *step = flags & IS_POINT ? __anabranch_point() : 0;
  long result = transfer(real, &it);
  if (step && step->flags & HAS_ELAPSED)
    __anabranch_set_elapsed(step->elapsed);
  return result;
}

#define NAME(name)
#define CALL(symbol, name, flags, number)                                                                              \
  HOOK(symbol) { return hooked(CALL_##name, flags, number, REAL(symbol), (long[]){ARGUMENTS}, __builtin_return_address(0)); }
#include "calls.def"

// A futex does not wait or wake in its turn. The schedule has what it returns.
HOOK(syscall) {
  const struct step *step = a == SYS_futex ? __anabranch_point() : 0;
  if (step && step->flags & HAS_ELAPSED)
    __anabranch_set_elapsed(step->elapsed);
  if (step && step->flags & HAS_RESULT)
    return returned(step->result);
  long result = REAL(syscall)(ARGUMENTS);
  if (FORCING.plan && a == SYS_getrandom && !is_inside)
    __anabranch_after(&(struct transfer){a, {b, c, d}, result});
  return result;
}

#ifdef BUILT
int __anabranch_is_in(const void *address, int library) { return 0; }
void __anabranch_start_calls(void) { counts = __anabranch_shared(CALLS * sizeof *counts); }

// Every system call of our own C library comes here. Those of its streams have passed no other hook.
long __anabranch_forced_call(long number, const long a[6]) {
  if (number == SYS_exit)
    __anabranch_thread_ends();
  if (number == SYS_exit_group)
    __anabranch_process_ends();
  if (!FORCING.plan || is_inside && number != SYS_close)
    return __anabranch_world_call(number, a);
  struct transfer it = {number, {a[0], a[1], a[2], a[3], a[4], a[5]}};
  if (!__anabranch_inject(&it) && !__anabranch_before(&it)) {
    it.result = __anabranch_world_call(number, it.arguments);
    __anabranch_after(&it);
  }
  return it.result;
}
#else
#include <link.h>
#include <sys/mman.h>

WEAK void __msan_unpoison(const volatile void *address, size_t size);

static struct { uintptr_t start, end; int library; } code[8];

int __anabranch_is_in(const void *address, int library) {
  for (int i = 0; i < 8; i++)
    if (code[i].library == library && code[i].start <= (uintptr_t)address && (uintptr_t)address < code[i].end)
      return 1;
  return 0;
}

static int note_library(struct dl_phdr_info *it, size_t size, void *found) {
  int is_abi = __builtin_strstr(it->dlpi_name, "/libc++abi.so") != 0;
  if (!is_abi && !__builtin_strstr(it->dlpi_name, "/libc.so") && !__builtin_strstr(it->dlpi_name, "/ld-linux"))
    return 0;
  for (const Elf64_Phdr *part = it->dlpi_phdr; part < it->dlpi_phdr + it->dlpi_phnum; part++)
    if (part->p_type == PT_LOAD && part->p_flags & PF_X && *(int *)found < 8) {
      uintptr_t start = it->dlpi_addr + part->p_vaddr;
      code[(*(int *)found)++] = (__typeof__(*code)){start, start + part->p_memsz, is_abi ? LIBCXXABI : LIBC};
    }
  return 0;
}

// glibc's streams make their system calls through a table, and not through the names that we have taken over.
enum { READ_SLOT = 14, WRITE_SLOT = 15, CLOSE_SLOT = 17, FILENO_OFFSET = 112 };
static function *stream_slots[CLOSE_SLOT + 1];

static long through_stream(int slot, long number, long stream, long buffer, long size) {
  struct transfer it = {number, {*(int *)(stream + FILENO_OFFSET), buffer, size}};
  if (__anabranch_inject(&it) || __anabranch_before(&it)) {
    // The real function sets the stream's mark of an error when a write fails, and returns what it has written.
    enum { ERROR_SEEN = 0x20 };
    *(int *)stream |= slot == WRITE_SLOT ? ERROR_SEEN : 0;
    return returned(it.result), slot == WRITE_SLOT ? 0 : -1;
  }
  long result = stream_slots[slot](stream, buffer, it.arguments[2], 0, 0, 0, 0);
  it.result = result < 0 ? -errno : result;
  __anabranch_after(&it);
  int is_cut = slot == WRITE_SLOT && result == it.arguments[2] && result < size;
  return is_cut ? result + through_stream(slot, number, stream, buffer + result, size - result) : result;
}

static long read_stream(long stream, long buffer, long size) { return through_stream(READ_SLOT, SYS_read, stream, buffer, size); }
static long write_stream(long stream, long buffer, long size) { return through_stream(WRITE_SLOT, SYS_write, stream, buffer, size); }
static long close_stream(long stream) { return through_stream(CLOSE_SLOT, SYS_close, stream, 0, 0); }

void __anabranch_start_calls(void) {
  counts = __anabranch_shared(CALLS * sizeof *counts);
  dl_iterate_phdr(note_library, &(int){0});
  function **table = dlsym(0, "_IO_file_jumps");
  if (!table || LINUX(mprotect, (uintptr_t)table & -4096, (uintptr_t)table % 4096 + sizeof stream_slots, PROT_READ | PROT_WRITE))
    return;
  for (int slot = 0; slot <= CLOSE_SLOT; slot++)
    stream_slots[slot] = table[slot];
  table[READ_SLOT] = (function *)read_stream;
  table[WRITE_SLOT] = (function *)write_stream;
  table[CLOSE_SLOT] = (function *)close_stream;
}

// The call writes `size` bytes at `out`.
static long ask_clock(long number, long a, long b, long out, size_t size) {
  long result;
  __anabranch_clock_call(number, (long[6]){a, b}, &result);
  if (__msan_unpoison && out)
    __msan_unpoison((void *)out, size);
  return returned(result);
}

HOOK(clock_gettime) { return FORCING.plan ? ask_clock(SYS_clock_gettime, (int)a, b, b, 16) : REAL(clock_gettime)(ARGUMENTS); }
HOOK(gettimeofday) { return FORCING.plan ? ask_clock(SYS_gettimeofday, a, 0, a, 16) : REAL(gettimeofday)(ARGUMENTS); }
HOOK(timespec_get) { return __anabranch_hook_clock_gettime(CLOCK_REALTIME, a, 0, 0, 0, 0, 0), b; }

HOOK(time) {
  struct timespec now;
  __anabranch_hook_clock_gettime(CLOCK_REALTIME, (long)&now, 0, 0, 0, 0, 0);
  if (a && __msan_unpoison)
    __msan_unpoison((void *)a, sizeof now.tv_sec);
  return a ? *(time_t *)a = now.tv_sec : now.tv_sec;
}

HOOK(getrandom) { return hooked(CALLS, 0, SYS_getrandom, REAL(getrandom), (long[]){ARGUMENTS}, 0); }
HOOK(getentropy) { return __anabranch_hook_getrandom(a, b, 0, 0, 0, 0, 0) < 0 ? -1 : 0; }
#endif

// All sleeps are one, whose clock is ours.
static long sleep_on(long clock, long flags, const struct timespec *time, long left) {
  const struct step *step = __anabranch_point();
  long arguments[6] = {clock, flags, (long)time, left}, result;
  if (!FORCING.plan || !__anabranch_clock_call(SYS_clock_nanosleep, arguments, &result))
    result = LINUX(clock_nanosleep, clock, flags, time, left);
  if (step && step->flags & HAS_ELAPSED)
    __anabranch_set_elapsed(step->elapsed);
  return result;
}

static long sleep_for(enum call call, const struct timespec *time, long left) {
  return __anabranch_fails(call) ? -1 : returned(sleep_on(CLOCK_MONOTONIC, 0, time, left));
}

HOOK(clock_nanosleep) { return -sleep_on((int)a, (int)b, (void *)c, d); }
HOOK(nanosleep) { return sleep_for(CALL_nanosleep, (void *)a, b); }
HOOK(thrd_sleep) { return sleep_for(CALL_thrd_sleep, (void *)a, b); }
HOOK(usleep) { return sleep_for(CALL_usleep, &(struct timespec){(unsigned)a / 1000000, (unsigned)a % 1000000 * 1000}, 0); }

HOOK(sleep) {
  struct timespec time = {(unsigned)a};
  return sleep_for(CALL_sleep, &time, (long)&time) ? time.tv_sec : 0;
}
