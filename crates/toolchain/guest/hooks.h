// What the engine supplies to the code that runs inside it. Native builds get the same from harness/ and native/.
#pragma once
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// A program may define any function of the library itself, and ours are many to a file.
#define REPLACEABLE __attribute__((__weak__))

// A system call of Linux on x86-64. A failure is -errno.
long __anabranch_syscall(long number, long a, long b, long c, long d, long e, long f);
void *__anabranch_get_tp(void);
void __anabranch_set_tp(void *thread);

void __anabranch_make_symbolic(void *address, size_t size, const char *name);
void __anabranch_assume(uintptr_t condition);
// Asks that the test meet the condition if the path allows it.
void __anabranch_prefer(uintptr_t condition);
int __anabranch_is_symbolic(uintptr_t value);
uintptr_t __anabranch_concretize(uintptr_t value);
// One value that an input gives it. The path keeps all its inputs.
uintptr_t __anabranch_example(uintptr_t value);
// For a generated harness: the greatest length that it may choose, where its bound is `most` and it can take `longest`.
size_t __anabranch_bound(size_t most, size_t longest, size_t element);
// The value if the run has only one, and otherwise 0.
uintptr_t __anabranch_pinned(uintptr_t value);
// Whether two heap blocks plainly have the same bytes. After a 0 the caller must compare them itself.
int __anabranch_is_same(const void *a, const void *b, size_t size);
// Rules the path's inputs out.
__attribute__((__noreturn__)) void __anabranch_discard(void);
// Ends the path without a test.
__attribute__((__noreturn__)) void __anabranch_silent_exit(void);
// Reports a bug of the kind `assertion`.
__attribute__((__noreturn__)) void __anabranch_fail(const char *message);

// Reports that a precondition or a rule is broken, and returns only if that bug is accepted. It is charged to `function`
// unless that is null.
enum violation { OUT_OF_BOUNDS, ABORT, READ_ONLY_WRITE, INVALID_CALL };
void __anabranch_violation(long kind, const char *message, void (*function)());

// These make the run incomplete, with this reason, and do nothing natively. The first also ends the path.
void __anabranch_unsupported(const char *what);
void __anabranch_one_order(const char *what);
void __anabranch_one_schedule(const char *what);

// Lets other threads run until this one may take a step. engine/threads/await.h describes it.
int __anabranch_await(long action, const void *object, const int *blocker, const void *deadline, long clock);
void __anabranch_uses_variables(void);

// Runs the cleanups on the stack and then `then`, and returns only if there are none. It does nothing natively.
struct ending {
  long unused[2], no_handler;
  void (*then)(void);
};
void __anabranch_unwind_thread(const struct ending *ending, const void *c_handlers);

// A copy of `argv` that is an object of its own.
char **__anabranch_argument_vector(char **vector, size_t size);
// The address from which the running thread's stack grows down, and how far it may.
uintptr_t __anabranch_stack_start(void);
size_t __anabranch_stack_size(void);

// A block from malloc now belongs to another allocator, or no longer does. An alignment that was not asked for is 0.
enum allocator { NEW = 1, NEW_ARRAY, RUST };
#define ANY_SIZE ((size_t)-1)
void __anabranch_claim(void *block, long allocator, size_t alignment);
void __anabranch_disclaim(void *block, long allocator, size_t alignment, size_t size);

// Says that stdout has got its buffer back, so that a replay has one from the start.
void __anabranch_real_buffer(void);
// Whether this is a native run of a test.
int __anabranch_is_replay(void);
// Whether stdout starts unbuffered: it does under `run` and `replay`.
int __anabranch_unbuffered(void);

// The checks that AddressSanitizer makes in its interceptors, beyond the accesses of a plain loop.
void __anabranch_check_read(const void *address, size_t size);
void __anabranch_check_written(const void *address, size_t size);
void __anabranch_check_overlap(const void *a, size_t a_size, const void *b, size_t b_size);
// The size of the object that `address` points into.
size_t __anabranch_object_size(const void *address);

// Logs one conversion of printf without computing its digits. `flags` are 1 '-', 2 '+', 4 ' ', 8 '#' and 16 '0', and
// `precision` is -1 if there is none. Returns the length, or -1 if the caller must format the number itself. With the
// flag 32 the caller does not use the length.
int __anabranch_print_number(int fd, int conversion, unsigned flags, int width, int precision, uint64_t bits);

#ifdef __cplusplus
}
#endif
