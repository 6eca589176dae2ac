// Prints values bit for bit, and hides them from the optimiser, so that the operations under test are really executed.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

#define OPAQUE(value)                                                                                                  \
  ({                                                                                                                   \
    volatile __typeof__(value) hidden = (value);                                                                       \
    hidden;                                                                                                            \
  })

__attribute__((noinline)) static void show_bytes(const char *label, const void *start, int size) {
  char text[2 * 128 + 1] = {0};
  for (int i = 0; i < size; i++) {
    int byte = ((const unsigned char *)start)[size - 1 - i];
    text[2 * i] = "0123456789abcdef"[byte >> 4];
    text[2 * i + 1] = "0123456789abcdef"[byte & 15];
  }
  fputs(label, stdout);
  fputs(" = ", stdout);
  puts(text);
}

#define SHOW(...)                                                                                                      \
  do {                                                                                                                 \
    __auto_type shown = (__VA_ARGS__);                                                                                 \
    show_bytes(#__VA_ARGS__, &shown, _Generic(shown, long double: 10, default: sizeof shown));                         \
  } while (0)

// Which NaN comes out of an operation depends on the order of its operands, which a compiler may change.
#define SHOW_FLOAT(...)                                                                                                \
  do {                                                                                                                 \
    __auto_type number = (__VA_ARGS__);                                                                                \
    show_bytes(#__VA_ARGS__, &number, number != number ? 0 : _Generic(number, long double: 10, default: sizeof number)); \
  } while (0)

__attribute__((unused)) static uint64_t next_random(void) {
  static uint64_t state = 88172645463325252;
  state ^= state << 13;
  state ^= state >> 7;
  return state ^= state << 17;
}

__attribute__((unused)) static void fill_random(void *start, int size) {
  for (int i = 0; i < size; i++)
    ((unsigned char *)start)[i] = next_random() >> 24;
}
