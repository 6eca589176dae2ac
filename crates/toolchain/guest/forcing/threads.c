// The hooks on the thread library. Each has as many scheduling points as its counterpart in engine/threads has. A thread gets
// its turn only when it need not wait, so most then just make the real call.
#include "forcing.h"
#include "harness/inputs.h"

enum { MOST_THREADS = 4096, C11_BUSY = 1, C11_ERROR = 2, C11_TIMED_OUT = 4 };

#define CALL_REAL(name, ...) call_with(REAL(name), (long[7]){__VA_ARGS__})
static inline long call_with(function *real, long *it) { return real(it[0], it[1], it[2], it[3], it[4], it[5], it[6]); }

WEAK void __tsan_acquire(void *address), __tsan_release(void *address);

// The C++ library's guards for static variables take a lock of their own, which the engine does not count.
#define POINT() (__anabranch_is_in(__builtin_return_address(0), LIBCXXABI) ? 0 : __anabranch_point())

static long forced_result(const struct step *step) {
  if (step && step->flags & HAS_ELAPSED)
    __anabranch_set_elapsed(step->elapsed);
  return step && step->flags & HAS_RESULT ? step->result : 0;
}

static long c11_result(int error) { return !error ? 0 : error == EBUSY ? C11_BUSY : error == ETIMEDOUT ? C11_TIMED_OUT : C11_ERROR; }
static long semaphore_result(int error) { return errno = error, -1; }
static long plain_result(int error) { return error; }

#ifdef BUILT
#define CHECK(condition, message)
#else
// glibc does not refuse these, but its mutex tells who holds it.
struct mutex { int lock, count, owner, users, kind; };
#define MUTEX(address) ((struct mutex *)(address))
#define IS_PLAIN(address) !(MUTEX(address)->kind & 3)
#define CHECK(condition, message)                                                                                      \
  if (FORCING.plan && (condition))                                                                                     \
  say("\nanabranch-violation: " message "\n"), leave(FOUND_BUG)
static int has_forked;
#endif

static const struct timespec far_away = {1L << 33};

#define STEP(name) HOOK(name) { return POINT(), REAL(name)(ARGUMENTS); }
// One that has timed out returns at once. Another gets a deadline that no clock has reached.
#define TIMED(name, deadline, result)                                                                                  \
  HOOK(name) {                                                                                                         \
    const struct step *step = POINT();                                                                                 \
    int error = forced_result(step);                                                                                   \
    deadline = step ? (long)&far_away : deadline;                                                              \
    return error ? result(error) : REAL(name)(ARGUMENTS);                                                              \
  }

STEP(pthread_mutex_trylock) STEP(pthread_spin_lock) STEP(pthread_spin_trylock) STEP(pthread_spin_unlock)
STEP(pthread_rwlock_rdlock) STEP(pthread_rwlock_wrlock) STEP(pthread_rwlock_tryrdlock) STEP(pthread_rwlock_trywrlock)
STEP(pthread_rwlock_unlock) STEP(pthread_cond_signal) STEP(pthread_cond_broadcast) STEP(pthread_join) STEP(thrd_join)
STEP(sem_wait) STEP(sem_trywait) STEP(sem_post) STEP(sem_getvalue)
STEP(mtx_lock) STEP(mtx_trylock) STEP(mtx_unlock) STEP(cnd_signal) STEP(cnd_broadcast)
TIMED(pthread_mutex_timedlock, b, plain_result) TIMED(pthread_mutex_clocklock, c, plain_result)
TIMED(pthread_rwlock_timedrdlock, b, plain_result) TIMED(pthread_rwlock_clockrdlock, c, plain_result)
TIMED(pthread_rwlock_timedwrlock, b, plain_result) TIMED(pthread_rwlock_clockwrlock, c, plain_result)
TIMED(sem_timedwait, b, semaphore_result) TIMED(sem_clockwait, c, semaphore_result)
TIMED(mtx_timedlock, b, c11_result) TIMED(pthread_timedjoin_np, c, plain_result) STEP(pthread_tryjoin_np)

HOOK(pthread_mutex_lock) {
  CHECK(MUTEX(a)->kind == -1, "lock of a mutex that was destroyed");
  POINT();
  CHECK(MUTEX(a)->kind == -1, "lock of a mutex that was destroyed");
  return REAL(pthread_mutex_lock)(ARGUMENTS);
}

HOOK(pthread_mutex_unlock) {
  POINT();
  CHECK(IS_PLAIN(a) && !MUTEX(a)->lock, "unlock of a mutex that is not locked");
  CHECK(IS_PLAIN(a) && MUTEX(a)->owner != LINUX(gettid) && !has_forked, "unlock of a mutex that another thread holds");
  return REAL(pthread_mutex_unlock)(ARGUMENTS);
}

HOOK(pthread_mutex_destroy) {
  POINT();
  CHECK(MUTEX(a)->lock, "destruction of a mutex that is locked");
  return REAL(pthread_mutex_destroy)(ARGUMENTS);
}

// A wait may end for no reason, so the schedule alone can end it. This returns -1 if the real wait must take over.
static long wait_in_turn(long mutex, function *unlock, function *lock) {
  const struct step *step = __anabranch_point();
  CHECK(IS_PLAIN(mutex) && MUTEX(mutex)->owner != LINUX(gettid), "wait for a condition without its mutex");
  if (!step)
    return -1;
  int error = call_with(unlock, (long[7]){mutex});
  if (error)
    return error;
  step = __anabranch_point();
  error = forced_result(step);
  __anabranch_point();
  call_with(lock, (long[7]){mutex});
  return !step && FORCING.plan->flags & FREES_AT_END ? -1 : error == ETIMEDOUT ? error : 0;
}

#ifdef BUILT
// Our own library has these wherever it has a wait.
static long unlock(PARAMETERS) { return CALL_REAL(__anabranch_unlock, a, 0); }
static long lock(PARAMETERS) { return CALL_REAL(__anabranch_lock, a, 0, 0, 0); }
#else
#define unlock REAL(pthread_mutex_unlock)
#define lock REAL(pthread_mutex_lock)
#endif

#define WAIT(name, result)                                                                                             \
  HOOK(name) {                                                                                                         \
    long error = __anabranch_is_in(__builtin_return_address(0), LIBCXXABI) ? -1 : wait_in_turn(b, unlock, lock);       \
    return error < 0 ? REAL(name)(ARGUMENTS) : result(error);                                                          \
  }
WAIT(pthread_cond_wait, plain_result) WAIT(pthread_cond_timedwait, plain_result) WAIT(pthread_cond_clockwait, plain_result)
WAIT(cnd_wait, c11_result) WAIT(cnd_timedwait, c11_result)

HOOK(pthread_once) { return __anabranch_point(), __anabranch_point(), REAL(pthread_once)(ARGUMENTS); }
HOOK(call_once) { return __anabranch_point(), __anabranch_point(), REAL(call_once)(ARGUMENTS); }

// A barrier must be left at a scheduling point of its own, so the library's is not used.
struct barrier { unsigned count, arrived, round; };

HOOK(pthread_barrier_init) { return (unsigned)c - 1 >= INT32_MAX ? EINVAL : (*(struct barrier *)a = (struct barrier){c}, 0); }
HOOK(pthread_barrier_destroy) { return 0; }

HOOK(pthread_barrier_wait) {
  volatile struct barrier *barrier = (void *)a;
  __anabranch_point();
  if (__tsan_release)
    __tsan_release((void *)a);
  unsigned round = barrier->round, is_last = __sync_add_and_fetch(&barrier->arrived, 1) == barrier->count;
  if (is_last)
    barrier->arrived = 0, barrier->round++;
  for (int is_forced = __anabranch_point() != 0; !is_forced && barrier->round == round;)
    LINUX(nanosleep, (&(struct timespec){0, 100000}));
  if (__tsan_acquire)
    __tsan_acquire((void *)a);
  return -(long)is_last;
}

static struct start { long (*function)(long), argument; } starts[MOST_THREADS];

#ifdef BUILT
static void watch_for_end(void) {}
HOOK(__unmapself) { return __anabranch_thread_ends(), REAL(__unmapself)(ARGUMENTS); }
#else
int pthread_key_create(unsigned *key, void (*destructor)(void *)), pthread_setspecific(unsigned key, const void *value);
static unsigned key;

// It runs after the program's own destructors, and before a sanitizer's in the fourth round.
static void thread_ends(void *round) {
  if ((long)round < 3)
    pthread_setspecific(key, (char *)round + 1);
  else
    __anabranch_thread_ends();
}

static void watch_for_end(void) {
  static int has_key;
  if (!has_key++)
    pthread_key_create(&key, thread_ends);
  pthread_setspecific(key, (void *)1);
}

__attribute__((destructor(101))) static void process_ends(void) { __anabranch_process_ends(); }
HOOK(_exit) { return __anabranch_process_ends(), REAL(_exit)(ARGUMENTS); }
HOOK(_Exit) { return __anabranch_process_ends(), REAL(_Exit)(ARGUMENTS); }
#endif

static long start_thread(long number) {
  __anabranch_thread_starts(number);
  watch_for_end();
  return starts[number].function(starts[number].argument);
}

// Puts our own start in front of a new thread's.
static void prepare_thread(long *function, long *argument) {
  const struct step *step = __anabranch_creation_point();
  if (!step || step->creates >= MOST_THREADS)
    return;
  watch_for_end();
  starts[step->creates] = (struct start){(void *)*function, *argument};
  *function = (long)start_thread, *argument = step->creates;
}

HOOK(pthread_create) {
  return __anabranch_fails(CALL_pthread_create) ? EAGAIN : (prepare_thread(&c, &d), REAL(pthread_create)(ARGUMENTS));
}

#ifdef BUILT
HOOK(thrd_create) { return prepare_thread(&b, &c), REAL(thrd_create)(ARGUMENTS); }
#else
// A sanitizer knows only the threads that pthread_create has made.
HOOK(thrd_create) { return prepare_thread(&b, &c), c11_result(CALL_REAL(pthread_create, a, 0, b, c)); }
#endif

HOOK(fork) {
  if (__anabranch_fails(CALL_fork))
    return -1;
  const struct step *step = __anabranch_creation_point();
  int child = REAL(fork)(ARGUMENTS);
#ifndef BUILT
  has_forked = 1;
#endif
  if (!child && step)
    __anabranch_thread_starts(step->creates);
  return child;
}
