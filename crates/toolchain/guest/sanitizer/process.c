// The sanitizer's start-up, and the ways in which a process dies: faults, abort and failed assertions.
#define _GNU_SOURCE
#include "harness/inputs.h"
#include "harness/linux.h"
#include "hooks.h"
#include "native/report.h"
#include "shadow.h"
#include <signal.h>
#include <sys/mman.h>

#define STACK_SIZE (8UL << 20)
#define USER_ADDRESSES (1UL << 47)

void *malloc(size_t size);
void *__asan_memmove(void *to, const void *from, size_t size);

static uintptr_t stack_top;

uintptr_t __anabranch_reserve(uintptr_t start, size_t size) {
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (start ? MAP_FIXED : 0);
  long address = LINUX(mmap, start, size, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (address < 0) {
    say("anabranch: the sanitizer cannot reserve its addresses; lift the limit of `ulimit -v`\n");
    leave(127);
  }
  LINUX(madvise, address, size, MADV_NOHUGEPAGE);
  return address;
}

static void on_fault(int number, siginfo_t *info, void *context) {
  const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  uintptr_t address = (uintptr_t)info->si_addr;
  const char *finding = number == SIGFPE ? "FPE" : number == SIGILL ? "ILL" : number == SIGBUS ? "BUS" : "SEGV";
  if (number == SIGSEGV && address + 4096 >= (uintptr_t)registers[REG_RSP] && address < stack_top)
    finding = "stack-overflow";
  __anabranch_report_at(finding, registers[REG_RIP], registers[REG_RBP]);
}

static void catch_faults(void) {
  static char stack[1 << 16];
  LINUX(sigaltstack, (&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}));
  // The kernel's form. It wants a restorer, though this handler never returns.
  long action[] = {(long)on_fault, SA_SIGINFO | SA_ONSTACK | SA_RESTORER, (long)on_fault, 0};
  static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
    LINUX(rt_sigaction, faults[i], action, 0, 8);
}

void __anabranch_start_sanitizer(long *stack) {
  stack_top = (uintptr_t)stack & -8;
  __anabranch_reserve((uintptr_t)shadow(0), USER_ADDRESSES / 8);
  catch_faults();
  // On the heap, an access outside an argument is seen.
  for (char **argument = (char **)stack + 1; __anabranch_checks(NO_ARGUMENTS) && *argument; argument++) {
    size_t size = 0;
    while ((*argument)[size++])
      ;
    *argument = __asan_memmove(malloc(size), *argument, size);
  }
}

void __asan_init(void) {}
void __asan_version_mismatch_check_v8(void) {}

// longjmp skips the epilogues that would take the poison off the stack.
void __asan_handle_no_return(void) {
  uintptr_t here = (uintptr_t)__builtin_frame_address(0) & -8;
  if (stack_top - here <= STACK_SIZE)
    mark(here, stack_top, 0);
}

REPLACEABLE _Noreturn void abort(void) { __anabranch_report("ABRT"); }

REPLACEABLE _Noreturn void __assert_fail(const char *condition) { __anabranch_fail(condition); }
