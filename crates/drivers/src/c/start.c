#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <ftw.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct bytes {
  const char *data;
  size_t size;
};
#define BYTES(literal) {literal, sizeof literal - 1}
#define NO_BYTES {NULL, 0}

struct test {
  int id;
  void (*call)(void);
  /* What is wrong, if the test is that of a bug. */
  const char *bug;
  /* A signal is negative. */
  int status;
  struct bytes input, output;
  const char *const *arguments;
  /* Each list ends with NO_BYTES. A file is its name and then its content. */
  const struct bytes *inputs, *files;
};

#define CHECK(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: %s is false\n", __FILE__, __LINE__, #condition), exit(1)))

/* A test frees neither its arguments nor its results. */
#ifdef __cplusplus
extern "C"
#endif
__attribute__((weak)) const char *__asan_default_options(void) { return "detect_leaks=0"; }

/* The inputs that the running test's harness has still to ask for. */
static const struct bytes *next_input;

/* Each argument has a block of its own, of just its size, which the function may free. */
__attribute__((unused)) static void *block(const void *content, size_t size) { return memcpy(malloc(size), content, size); }
#ifdef __cplusplus
#include <array>
#include <functional>
#include <new>
#include <string>
#include <vector>
#if __cplusplus >= 201703L
#include <optional>
#include <string_view>
#endif
#if __cplusplus >= 202002L
#include <span>
#endif
struct any_pointer {
  void *address;
  template <class T> operator T *() const { return (T *)address; }
};
#define COPY(literal, size) any_pointer{block(literal, size)}
template <class T, class... Values> static T *many(size_t count, Values... values) {
  T *start = (T *)calloc(count, sizeof(T)), *next = start;
  int each[] = {0, (new (next++) T(std::move(values)), 0)...};
  return (void)each, start;
}
#else
#define COPY block
#define MANY(type, count, ...) ((type *)block((type[(count) + !(count)])__VA_ARGS__, (count) * sizeof(type)))
#endif
