// The entry of every program, and the thread pointer's set-up.
#include "hooks.h"
#include "libc/stdout_buffer.h"
#include "pthread_impl.h"

int main(int, char **, char **);
int __libc_start_main(int (*)(int, char **, char **), int, char **, void (*)(), void (*)(), void (*)());

REPLACEABLE void *__dso_handle;

// The engine sets errno itself when an allocation fails.
_Static_assert(offsetof(struct pthread, errno_val) == 52, "the engine knows where errno is");

static int call_main(int count, char **arguments, char **variables) {
  return main(count, __anabranch_argument_vector(arguments, (count + 1) * sizeof *arguments), variables);
}

void _start_c(long *stack) {
  if (__anabranch_unbuffered())
    __remove_stdout_buffer();
  // As in glibc, under the usual limit.
  __default_stacksize = 8 << 20;
  __libc_start_main(call_main, stack[0], (char **)(stack + 1), 0, 0, 0);
}

int __set_thread_area(void *thread) {
  __anabranch_set_tp(thread);
  return 0;
}
