// The rest of the hooks for a replay of sources, which runs on the system's libc and clang's sanitizers.
#define _GNU_SOURCE
#include "hooks.h"
#include "inputs.h"
#include "linux.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A build without AddressSanitizer lacks these.
__attribute__((weak)) void __asan_loadN(const void *address, size_t size);
__attribute__((weak)) const char *__asan_locate_address(const void *address, char *name, size_t name_size, void **start,
                                                        size_t *size);

// The program's environment holds only what the user gave it, so the options come from here. The replayer symbolizes.
#define OPTIONS "exitcode=124:symbolize=0:handle_abort=1:handle_sigill=1:color=never"
const char *__asan_default_options(void) { return OPTIONS ":detect_leaks=0:allocator_may_return_null=1"; }
const char *__msan_default_options(void) { return OPTIONS ":check_printf=1:allocator_may_return_null=1"; }
const char *__tsan_default_options(void) {
  return OPTIONS ":atexit_sleep_ms=0:detect_deadlocks=0:report_thread_leaks=0:suppress_equal_addresses=0:allocator_may_return_null=1";
}
const char *__ubsan_default_options(void) { return OPTIONS ":print_stacktrace=1"; }

// A program may have its own strdup or unsetenv, so neither is called.
__attribute__((constructor(101))) static void start(int argc, char **argv, char **variables) {
  static const char prefix[] = TEST_VARIABLE "=";
  if (!*variables || strncmp(*variables, prefix, sizeof prefix - 1))
    return;
  __anabranch_load_test(*variables + sizeof prefix - 1);
  for (; *variables; variables++)
    variables[0] = variables[1];
  if (__anabranch_checks(NO_UNBUFFERING))
    setvbuf(stdout, 0, _IONBF, 0);
  // On the heap, an access outside an argument is seen.
  for (int i = 0; __asan_loadN && __anabranch_checks(NO_ARGUMENTS) && i < argc; i++) {
    size_t size = strlen(argv[i]) + 1;
    argv[i] = memcpy(malloc(size), argv[i], size);
  }
}

long __anabranch_syscall(long number, long a, long b, long c, long d, long e, long f) {
  return linux_call(number, a, b, c, d, e, f);
}

void __anabranch_fail(const char *message) {
  fprintf(stderr, "Assertion failed: %s\n", message);
  abort();
}

void __anabranch_check_read(const void *address, size_t size) {
  if (__asan_loadN)
    __asan_loadN(address, size);
}

size_t __anabranch_object_size(const void *address) {
  void *start;
  size_t size = 0;
  if (__asan_locate_address)
    __asan_locate_address(address, 0, 0, &start, &size);
  return size;
}
