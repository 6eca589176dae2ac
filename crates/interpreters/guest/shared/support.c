// What all interpreters share: the engine's options, symbolic inputs, and comparisons that do not fork.
#include "interpreter.h"
#undef setlocale
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#define MOST_WORDS 1024

typedef unsigned char byte;

int anabranch_traces, anabranch_has_changes = 1;
const char *anabranch_folders[MOST_WORDS + 1];
// Each is `+` or `-`, and the start of the paths that are under test, or are not.
static const char *rules[MOST_WORDS + 1];

void anabranch_start(int *count, char ***words) {
  static const char mark[] = "--anabranch";
  char *name = **words;
  for (size_t folders = 0, known = 0; *count > 1 && !strncmp((*words)[1], mark, sizeof mark - 1); --*count) {
    const char *word = *++*words + sizeof mark - 1;
    if (*word == '!')
      anabranch_has_changes = 0;
    else if (*word == '=' && folders < MOST_WORDS)
      anabranch_folders[folders++] = word + 1;
    else if (known < MOST_WORDS)
      rules[known++] = word;
  }
  **words = name;
}

// The longest rule that fits decides, and of two such the later.
int anabranch_is_under_test(const char *file) {
  size_t longest = 0;
  int verdict = 0;
  for (const char **rule = rules; *rule; rule++) {
    size_t length = strlen(*rule + 1);
    if (length >= longest && !strncmp(file, *rule + 1, length))
      longest = length, verdict = **rule == '+';
  }
  return verdict;
}

uint64_t anabranch_digest(uint64_t digest, const void *bytes, size_t size) {
  for (const byte *at = bytes; size; at++, size--)
    digest = (digest ^ (__anabranch_is_symbolic(*at) ? 0 : *at)) * 0x100000001b3;
  return digest;
}

__attribute__((noinline)) uint64_t anabranch_choose(int condition, uint64_t a, uint64_t b) { return condition ? a : b; }

int64_t anabranch_make_int(const char *label) {
  int64_t value;
  __anabranch_make_symbolic(&value, sizeof value, label);
  // Small numbers read well, and no language has a literal for the least.
  __anabranch_prefer(value != INT64_MIN);
  __anabranch_prefer((uint64_t)value + 1000 <= 2000);
  return value;
}

int anabranch_make_bool(const char *label) {
  byte value;
  __anabranch_make_symbolic(&value, sizeof value, label);
  return value & 1;
}

double anabranch_make_float(const char *label) {
  union {
    double number;
    uint64_t bits;
  } value;
  __anabranch_make_symbolic(&value, sizeof value, label);
  __anabranch_prefer((value.bits >> 52 & 0x7ff) != 0x7ff);
  return value.number;
}

static void bound_byte(byte *at, enum anabranch_text kind) {
  if (kind == ANABRANCH_ARGUMENT)
    __anabranch_assume(*at != 0);
  __anabranch_prefer((byte)(*at - ' ') < 95);
  if (kind == ANABRANCH_ASCII) {
    __anabranch_assume(*at < 128);
    // The bound then shows in the expression itself, so that no later use needs to ask.
    *at &= 127;
  }
}

static void bound_code_point(uint32_t *at) {
  __anabranch_assume((*at < 0xd800) | (*at - 0xe000 < 0x110000 - 0xe000));
  __anabranch_prefer(*at - ' ' < 95);
  *at &= 0x1fffff;
}

// The engine's input is the length in four bytes, and then room for the most characters.
void *anabranch_make_text(const char *label, enum anabranch_text kind, size_t most, size_t *length) {
  size_t width = kind == ANABRANCH_UNICODE ? 4 : 1, size = most;
  uint32_t *input = malloc(4 + most * width);
  __anabranch_make_symbolic(input, 4 + most * width, label);
  // The length counts down from the most, so that the first path has the longest text.
  __anabranch_assume(*input <= most);
  while (anabranch_choose(*input != most - size, 1, 0))
    size--;
  byte *text = memcpy(malloc(size * width + 1), input + 1, size * width);
  free(input);
  for (size_t at = 0; at < size; at++)
    kind == ANABRANCH_UNICODE ? bound_code_point((uint32_t *)text + at) : bound_byte(text + at, kind);
  *length = size;
  return text;
}

void *anabranch_make_open_text(const char *label, enum anabranch_text kind, size_t most, size_t *length) {
  uint32_t *input = malloc(4 + most);
  __anabranch_make_symbolic(input, 4 + most, label);
  __anabranch_assume(*input <= most);
  *length = most - *input;
  byte *text = memmove(input, input + 1, most);
  for (size_t at = 0; at < most; at++) {
    bound_byte(text + at, kind);
    text[at] = anabranch_choose(at < *length, text[at], 0);
  }
  return text;
}

void anabranch_mark(const char *label) { __anabranch_make_symbolic(&(byte){0}, 0, label); }

size_t anabranch_make_below(const char *label, size_t count) {
  uint32_t bits = 0;
  __anabranch_make_symbolic(&bits, count <= 256 ? 1 : 4, label);
  return bits % count;
}

size_t anabranch_make_choice(const char *label, size_t count) { return __anabranch_split(anabranch_make_below(label, count)); }

// musl takes any name for a locale in UTF-8. A replay has only those that every system has.
char *anabranch_setlocale(int category, const char *name) {
  int is_known = !name || !*name || *name == 'C' && strchr(".;", name[1]) || !strcmp(name, "POSIX");
  return is_known ? setlocale(category, name) : NULL;
}

// These two take the place of the C library's, which stop at the first difference and so fork on each symbolic byte.

int memcmp(const void *left, const void *right, size_t size) {
  int order = 0;
  for (const byte *a = left, *b = right; size; a++, b++, size--) {
    int difference = *a - *b;
    if (SYMBOLIC(difference))
      order = anabranch_choose(order != 0, order, difference);
    else if (difference)
      return SYMBOLIC(order) ? (int)anabranch_choose(order != 0, order, difference) : order ? order : difference;
  }
  return order;
}

int bcmp(const void *left, const void *right, size_t size) {
  _Bool is_same = 1;
  for (const byte *a = left, *b = right; size; a++, b++, size--) {
    _Bool agrees = *a == *b;
    if (SYMBOLIC(agrees))
      is_same &= agrees;
    else if (!agrees)
      return 1;
  }
  return !is_same;
}
