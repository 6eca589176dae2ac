// The hooks of a native program built by `anabranch cc`. They use nothing of the C library, which rests on them.
#include "hooks.h"
#include "harness/inputs.h"
#include "harness/linux.h"
#include "report.h"
#include "world.h"

enum { ARCH_SET_FS = 0x1002 };

// A build with forcing/ defines this.
__attribute__((__weak__)) long __anabranch_forced_call(long number, const long arguments[6]);
void _start_c(long *stack);
_Noreturn void abort(void);

static const char *after(const char *prefix, const char *text) {
  while (*prefix)
    if (*prefix++ != *text++)
      return 0;
  return text;
}

// A test is named by the first variable, which the program must not see: `argc` and `argv` move up over it.
void __anabranch_start(long *stack) {
  long first_variable = stack[0] + 2;
  const char *test = stack[first_variable] ? after(TEST_VARIABLE "=", (const char *)stack[first_variable]) : 0;
  if (test) {
    __anabranch_load_test(test);
    __anabranch_start_world();
    for (long i = first_variable; i > 0; i--)
      stack[i] = stack[i - 1];
    stack++;
  }
  if (__anabranch_start_sanitizer)
    __anabranch_start_sanitizer(stack);
  _start_c(stack);
}

long __anabranch_syscall(long number, long a, long b, long c, long d, long e, long f) {
  long result = (__anabranch_forced_call ?: __anabranch_world_call)(number, (const long[]){a, b, c, d, e, f});
  if (__anabranch_check_transfer && result > 0)
    __anabranch_check_transfer(number, b, result);
  return result;
}

void *__anabranch_get_tp(void) {
  void *thread;
  __asm__("mov %%fs:0, %0" : "=r"(thread));
  return thread;
}

void __anabranch_set_tp(void *thread) { LINUX(arch_prctl, ARCH_SET_FS, thread); }

void __anabranch_fail(const char *message) {
  say("Assertion failed: ");
  say(message);
  say("\n");
  abort();
}

int __anabranch_print_number(int fd, int conversion, unsigned flags, int width, int precision, uint64_t bits) {
  return -1;
}

char **__anabranch_argument_vector(char **vector, size_t size) { return vector; }
void __anabranch_check_written(const void *address, size_t size) {}
void __anabranch_claim(void *block, long allocator, size_t alignment) {}
void __anabranch_disclaim(void *block, long allocator, size_t alignment, size_t size) {}
void __anabranch_one_order(const char *what) {}
void __anabranch_one_schedule(const char *what) {}
void __anabranch_real_buffer(void) {}
void __anabranch_uses_variables(void) {}
void __anabranch_unwind_thread(const struct ending *ending, const void *c_handlers) {}

// sanitizer/ has the versions that check.
REPLACEABLE void __anabranch_check_read(const void *address, size_t size) {}
REPLACEABLE void __anabranch_check_overlap(const void *a, size_t a_size, const void *b, size_t b_size) {}
REPLACEABLE size_t __anabranch_object_size(const void *address) { return 0; }
