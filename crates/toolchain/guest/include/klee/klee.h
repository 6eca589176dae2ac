/* KLEE's harness interface, so that harnesses written for KLEE work unchanged. */
#ifndef KLEE_H
#define KLEE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

void klee_make_symbolic(void *address, size_t size, const char *name);
void klee_assume(uintptr_t condition);

/* One input of 4 bytes each. A range includes `begin` and excludes `end`, and one of a single value is no input. */
int klee_int(const char *name);
int klee_range(int begin, int end, const char *name);
/* Any value below `count`. */
uintptr_t klee_choose(uintptr_t count);

/* Ends the path without a test. */
__attribute__((__noreturn__)) void klee_silent_exit(int status);
__attribute__((__noreturn__)) void klee_abort(void);

/* These report a bug of the kind `assertion`, at the place of the call. */
__attribute__((__noreturn__)) void klee_report_error(const char *file, int line, const char *message,
                                                     const char *suffix);
__attribute__((__noreturn__)) void klee_assert_fail(const char *condition, const char *file, unsigned line,
                                                    const char *function);
#define klee_assert(condition) ((condition) ? (void)0 : klee_assert_fail(#condition, __FILE__, __LINE__, __func__))

/* In a native replay nothing is symbolic. */
unsigned klee_is_symbolic(uintptr_t value);

unsigned klee_is_replay(void);
int klee_get_errno(void);

/* One value that the argument can have. The path keeps all others, and the run is incomplete if there are any. */
int32_t klee_get_value_i32(int32_t value);
int64_t klee_get_value_i64(int64_t value);
long klee_get_valuel(long value);
__extension__ long long klee_get_valuell(long long value);
float klee_get_valuef(float value);
double klee_get_valued(double value);

void klee_check_memory_access(const void *address, size_t size);
size_t klee_get_obj_size(void *address);

/* These write their text, and nothing else, to stderr. */
void klee_warning(const char *message);
void klee_warning_once(const char *message);
void klee_print_expr(const char *message, ...);
void klee_print_range(const char *name, int value);

/* It ends the path, and makes the run incomplete. */
void klee_define_fixed_object(void *address, size_t size);

/* The test meets the condition if its path allows that. */
void klee_prefer_cex(void *object, uintptr_t condition);
void klee_posix_prefer_cex(void *object, uintptr_t condition);

/* These have no effect. Both sides of a branch are explored also where forking is turned off. */
void klee_set_forking(unsigned is_on);
void klee_mark_global(void *object);
void klee_stack_trace(void);
void klee_open_merge(void);
void klee_close_merge(void);

#ifdef __cplusplus
}
#endif
#endif
