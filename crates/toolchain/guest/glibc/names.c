// The names that glibc's headers give to functions which musl has under another, or as macros.
#define _GNU_SOURCE
#include "hooks.h"
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <sys/types.h>
#include <unistd.h>
#include <wchar.h>

#define FORWARD(result, name, parameters, value)                                                                       \
  REPLACEABLE result name parameters { return value; }

_Noreturn void __assert_fail(const char *condition, const char *file, int line, const char *function);

FORWARD(void, __assert, (const char *condition, const char *file, int line), __assert_fail(condition, file, line, ""))
FORWARD(void, __assert_perror_fail, (int number, const char *file, int line, const char *function),
        __assert_fail(strerror(number), file, line, function))

FORWARD(void *, __mempcpy, (void *to, const void *from, size_t size), mempcpy(to, from, size))
FORWARD(int, __memcmpeq, (const void *a, const void *b, size_t size), memcmp(a, b, size))
FORWARD(char *, __strdup, (const char *text), strdup(text))
FORWARD(char *, __strndup, (const char *text, size_t limit), strndup(text, limit))
FORWARD(char *, __strtok_r, (char *text, const char *separators, char **rest), strtok_r(text, separators, rest))
FORWARD(char *, __strsep_g, (char **text, const char *separators), strsep(text, separators))
FORWARD(size_t, __mbrlen, (const char *text, size_t size, mbstate_t *state), mbrlen(text, size, state))
FORWARD(long, __sysconf, (int name), sysconf(name))
FORWARD(int, __getpagesize, (void), getpagesize())
FORWARD(cpu_set_t *, __sched_cpualloc, (size_t count), malloc(CPU_ALLOC_SIZE(count)))
FORWARD(void, __sched_cpufree, (cpu_set_t *set), free(set))
FORWARD(unsigned, gnu_dev_major, (dev_t device), major(device))
FORWARD(unsigned, gnu_dev_minor, (dev_t device), minor(device))
FORWARD(dev_t, gnu_dev_makedev, (unsigned high, unsigned low), makedev(high, low))

#define CLASSES(type, suffix)                                                                                          \
  FORWARD(int, __isnan##suffix, (type x), __builtin_isnan(x))                                                          \
  FORWARD(int, __isinf##suffix, (type x), __builtin_isinf_sign(x))                                                     \
  FORWARD(int, __finite##suffix, (type x), __builtin_isfinite(x))

CLASSES(float, f)
CLASSES(double, )
CLASSES(long double, l)

// The release whose interface this folder follows.
FORWARD(const char *, gnu_get_libc_version, (void), "2.36")
FORWARD(const char *, gnu_get_libc_release, (void), "stable")

// Zero promises nothing, so it is always right.
REPLACEABLE char __libc_single_threaded;
