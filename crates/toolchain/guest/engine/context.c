// The functions of <ucontext.h> beside getcontext, which the engine supplies. Each context has a stack of the engine's own.
#define _GNU_SOURCE
#include "hooks.h"
#include <stdarg.h>
#include <stdlib.h>
#include <ucontext.h>

_Noreturn void __anabranch_set_context(const ucontext_t *context, void (*start)(const ucontext_t *), size_t size, long ends);

// The engine keeps a saved context in the first six registers, of which the first is then not zero.
enum { PLACE, FUNCTION = 6, FIRST_ARGUMENT, MOST_ARGUMENTS = 8 };

static void start(const ucontext_t *context);

static _Noreturn void enter(const ucontext_t *context, long ends) {
  __anabranch_set_context(context, context->uc_mcontext.gregs[PLACE] ? 0 : start, context->uc_mcontext.gregs[PLACE] ? 0 : context->uc_stack.ss_size, ends);
}

static void start(const ucontext_t *context) {
  const ucontext_t *successor = context->uc_link;
  const greg_t *words = context->uc_mcontext.gregs, *a = words + FIRST_ARGUMENT;
  ((void (*)())words[FUNCTION])(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]);
  if (!successor)
    exit(0);
  enter(successor, 1);
}

REPLACEABLE void makecontext(ucontext_t *context, void (*function)(), int count, ...) {
  if (count > MOST_ARGUMENTS)
    __anabranch_unsupported("makecontext with more than eight arguments");
  greg_t *words = context->uc_mcontext.gregs;
  va_list arguments;
  va_start(arguments, count);
  for (int i = 0; i < MOST_ARGUMENTS; i++)
    words[FIRST_ARGUMENT + i] = i < count ? va_arg(arguments, greg_t) : 0;
  va_end(arguments);
  words[PLACE] = 0, words[FUNCTION] = (greg_t)function;
}

REPLACEABLE int setcontext(const ucontext_t *context) { enter(context, 0); }

__attribute__((__returns_twice__)) int getcontext(ucontext_t *context);

REPLACEABLE int swapcontext(ucontext_t *saved, const ucontext_t *context) {
  volatile int has_left = 0;
  getcontext(saved);
  if (!has_left++)
    enter(context, 0);
  return 0;
}
