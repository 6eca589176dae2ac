// The hooks for exceptions in a native program, where libunwind does the work.
#include "cxx/unwinding.h"
#include "harness/linux.h"
#include "hooks.h"
#include <link.h>

_Noreturn void abort(void);

const unsigned char __anabranch_tables_for_unexpected_handlers[1];

long __anabranch_next_handler(size_t below, const long **clauses) { return NATIVE_STACK; }

REPLACEABLE void __anabranch_abort(const char *message) {
  say("libc++abi: ");
  say(message);
  say("\n");
  abort();
}

REPLACEABLE void __anabranch_uncaught(const char *message) { __anabranch_abort(message); }

// libunwind's `dl_iterate_phdr`. A static program has one set of headers, at a fixed address.
int __anabranch_own_headers(int (*visit)(struct dl_phdr_info *, size_t, void *), void *data) {
  extern const Elf64_Ehdr __ehdr_start;
  const void *headers = (const char *)&__ehdr_start + __ehdr_start.e_phoff;
  struct dl_phdr_info program = {.dlpi_name = "", .dlpi_phdr = headers, .dlpi_phnum = __ehdr_start.e_phnum};
  return visit(&program, sizeof program, data);
}
