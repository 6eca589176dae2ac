// System calls without a C library, for code that runs beside glibc, beside musl, or before either is set up.
#pragma once
#include <sys/syscall.h>

static inline long linux_call(long number, long a, long b, long c, long d, long e, long f) {
  register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                   : "rcx", "r11", "memory");
  return number;
}

#define LINUX_(name, a, b, c, d, e, f, ...)                                                                            \
  linux_call(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define LINUX(...) LINUX_(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

static inline void say(const char *text) {
  const volatile char *end = text;
  while (*end)
    end++;
  LINUX(write, 2, text, end - text);
}

static inline _Noreturn void leave(int status) {
  for (;;)
    LINUX(exit_group, status);
}
