// <klee/klee.h> over the hooks.
#include "hooks.h"
#include <klee/klee.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>

REPLACEABLE void klee_make_symbolic(void *address, size_t size, const char *name) {
  __anabranch_make_symbolic(address, size, name ? name : "unnamed");
}

REPLACEABLE void klee_assume(uintptr_t condition) { __anabranch_assume(condition); }

REPLACEABLE int klee_int(const char *name) {
  int value;
  klee_make_symbolic(&value, sizeof value, name);
  return value;
}

REPLACEABLE int klee_range(int begin, int end, const char *name) {
  if (begin >= end)
    __anabranch_fail("the range of klee_range is not empty");
  if (begin + 1 == end)
    return begin;
  int value = klee_int(name);
  __anabranch_assume((begin <= value) & (value < end));
  return value;
}

REPLACEABLE uintptr_t klee_choose(uintptr_t count) {
  uintptr_t value;
  __anabranch_make_symbolic(&value, sizeof value, "klee_choose");
  __anabranch_assume(value < count);
  return value;
}

REPLACEABLE void klee_silent_exit(int status) { __anabranch_silent_exit(); }

REPLACEABLE void klee_abort(void) { abort(); }

REPLACEABLE void klee_report_error(const char *file, int line, const char *message, const char *suffix) {
  __anabranch_fail(message);
}

REPLACEABLE void klee_assert_fail(const char *condition, const char *file, unsigned line, const char *function) {
  __anabranch_fail(condition);
}

REPLACEABLE unsigned klee_is_symbolic(uintptr_t value) { return __anabranch_is_symbolic(value); }

#define GET_VALUE(type, bits_type, function)                                                                           \
  REPLACEABLE type function(type value) {                                                                              \
    union {                                                                                                            \
      type value;                                                                                                      \
      bits_type bits;                                                                                                  \
    } both = {value};                                                                                                  \
    both.bits = __anabranch_example(both.bits);                                                                        \
    return both.value;                                                                                                 \
  }

GET_VALUE(int32_t, uint32_t, klee_get_value_i32)
GET_VALUE(int64_t, uint64_t, klee_get_value_i64)
GET_VALUE(long, uint64_t, klee_get_valuel)
GET_VALUE(long long, uint64_t, klee_get_valuell)
GET_VALUE(float, uint32_t, klee_get_valuef)
GET_VALUE(double, uint64_t, klee_get_valued)

REPLACEABLE void klee_check_memory_access(const void *address, size_t size) { __anabranch_check_read(address, size); }

REPLACEABLE size_t klee_get_obj_size(void *address) { return __anabranch_object_size(address); }

// It bypasses stdio, which most harnesses then need not link.
REPLACEABLE void klee_warning(const char *message) {
  long length = 0;
  while (message[length])
    length++;
  __anabranch_syscall(SYS_write, 2, (long)message, length, 0, 0, 0);
  __anabranch_syscall(SYS_write, 2, (long)"\n", 1, 0, 0, 0);
}

REPLACEABLE void klee_warning_once(const char *message) { klee_warning(message); }
REPLACEABLE void klee_print_expr(const char *message, ...) { klee_warning(message); }

REPLACEABLE void klee_prefer_cex(void *object, uintptr_t condition) { __anabranch_prefer(condition); }
REPLACEABLE void klee_posix_prefer_cex(void *object, uintptr_t condition) { __anabranch_prefer(condition); }
REPLACEABLE void klee_print_range(const char *name, int value) { klee_warning(name); }
REPLACEABLE unsigned klee_is_replay(void) { return __anabranch_is_replay(); }
REPLACEABLE int klee_get_errno(void) { return errno; }

REPLACEABLE void klee_define_fixed_object(void *address, size_t size) {
  __anabranch_unsupported("klee_define_fixed_object, since no object can be put at an address of the program's choice");
}

REPLACEABLE void klee_set_forking(unsigned is_on) {}
REPLACEABLE void klee_mark_global(void *object) {}
REPLACEABLE void klee_stack_trace(void) {}
REPLACEABLE void klee_open_merge(void) {}
REPLACEABLE void klee_close_merge(void) {}
