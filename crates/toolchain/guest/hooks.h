// What the engine supplies to the code that runs inside it. Native builds get the same from harness/ and native/.
#pragma once
#include <stddef.h>
#include <stdint.h>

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
// Ends the path without a test.
_Noreturn void __anabranch_discard(void);
// Reports a bug of the kind `assertion`.
_Noreturn void __anabranch_fail(const char *message);

// Whether stdout starts unbuffered: it does under `run` and `replay`.
int __anabranch_unbuffered(void);

// The checks that AddressSanitizer makes in its interceptors, beyond the accesses of a plain loop.
void __anabranch_check_read(const void *address, size_t size);
void __anabranch_check_overlap(const void *a, size_t a_size, const void *b, size_t b_size);
// The size of the object that `address` points into.
size_t __anabranch_object_size(const void *address);

// Logs one conversion of printf without computing its digits. `flags` are 1 '-', 2 '+', 4 ' ', 8 '#' and 16 '0', and
// `precision` is -1 if there is none. Returns the length, or -1 if the caller must format the number itself. With the
// flag 32 the caller does not use the length.
int __anabranch_print_number(int fd, int conversion, unsigned flags, int width, int precision, uint64_t bits);
