// The entry of every program, and the thread pointer's set-up.
#include "hooks.h"
#include "stdio_impl.h"

int main(int, char **, char **);
int __libc_start_main(int (*)(int, char **, char **), int, char **, void (*)(), void (*)(), void (*)());

REPLACEABLE void *__dso_handle;

void _start_c(long *stack) {
  if (__anabranch_unbuffered()) {
    stdout->buf_size = 0;
    stdout->lbf = EOF;
    stdout->write = __stdio_write;
  }
  __libc_start_main(main, stack[0], (char **)(stack + 1), 0, 0, 0);
}

int __set_thread_area(void *thread) {
  __anabranch_set_tp(thread);
  return 0;
}
