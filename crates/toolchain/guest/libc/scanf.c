// Formatted input as glibc does it. A conversion takes all characters that could be part of its item, and succeeds if
// they begin with one: "0x" is a number, and so is "1e". A `%c` takes as many characters as there are.
#include "hooks.h"
#include "stdio_impl.h"
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum size { CHAR = -2, SHORT, INT, LONG, LONGER };
enum result { MATCHED, MISMATCHED, EXHAUSTED };

// A stream, or else a string.
struct input {
  FILE *file;
  const unsigned char *text;
  long count;
  // How many more characters the current item may have.
  size_t width;
};

// The characters of a number or a string.
struct item {
  char *text;
  size_t length, room;
  char first[64];
};

static int peek(struct input *in) {
  if (!in->file)
    return *in->text ? *in->text : EOF;
  int c = getc_unlocked(in->file);
  in->file->rpos -= c != EOF;
  return c;
}

// As a call, a conditional step stays a branch. Inlined, it would become a select, and the pointer symbolic.
__attribute__((noinline)) static void advance(struct input *in) {
  in->file ? in->file->rpos++ : in->text++;
  in->count++;
  in->width--;
}

static int is_space(int c) { return (c == ' ') | (c - (unsigned)'\t' < 5); }

static int is_digit(int c, unsigned base) {
  return (c - (unsigned)'0' < (base < 10 ? base : 10)) | (base == 16) & ((c | 32) - (unsigned)'a' < 6);
}

static void skip_spaces(struct input *in) {
  while (is_space(peek(in)))
    advance(in);
}

static int next(struct input *in) { return in->width ? peek(in) : EOF; }

__attribute__((noinline)) static void take(struct input *in, struct item *item) {
  if (item->length + 1 == item->room) {
    char *larger = memcpy(malloc(item->room *= 2), item->text, item->length);
    if (item->text != item->first)
      free(item->text);
    item->text = larger;
  }
  item->text[item->length++] = peek(in);
  item->text[item->length] = 0;
  advance(in);
}

static int take_if(int condition, struct input *in, struct item *item) { return condition ? take(in, item), 1 : 0; }
static int take_letter(int letter, struct input *in, struct item *item) { return take_if((next(in) | 32) == letter, in, item); }

static int take_sign(struct input *in, struct item *item) {
  int c = next(in);
  return take_if((c == '+') | (c == '-'), in, item);
}

static size_t take_digits(unsigned base, struct input *in, struct item *item) {
  size_t before = item->length;
  while (take_if(is_digit(next(in), base), in, item))
    ;
  return item->length - before;
}

static int take_word(const char *word, struct input *in, struct item *item) {
  while (*word && take_letter(*word, in, item))
    word++;
  return !*word;
}

static void store(void *place, enum size size, unsigned long value) {
  if (!place)
    return;
  if (size == CHAR)
    *(char *)place = value;
  else if (size == SHORT)
    *(short *)place = value;
  else if (size == INT)
    *(int *)place = value;
  else
    *(long *)place = value;
}

static enum result integer(int conversion, struct input *in, struct item *item, enum size size, void *place) {
  unsigned base = conversion == 'i' ? 0 : conversion == 'o' ? 8 : strchr("xXp", conversion) ? 16 : 10;
  if (conversion == 'p' && in->width >= 5 && take_if(next(in) == '(', in, item)) {
    int is_null = take_word("nil", in, item) && take_if(next(in) == ')', in, item);
    return is_null ? store(place, LONG, 0), MATCHED : MISMATCHED;
  }
  take_sign(in, item);
  int has_zero = base % 16 == 0 && take_if(next(in) == '0', in, item);
  if (has_zero)
    base = take_letter('x', in, item) ? 16 : base ? base : 8;
  base = base ? base : 10;
  if (!take_digits(base, in, item) && !has_zero)
    return MISMATCHED;
  int is_signed = conversion == 'd' || conversion == 'i';
  store(place, conversion == 'p' ? LONG : size, is_signed ? strtol(item->text, 0, base) : strtoul(item->text, 0, base));
  return MATCHED;
}

static int take_real(struct input *in, struct item *item) {
  take_sign(in, item);
  if (take_letter('n', in, item))
    return take_word("an", in, item);
  if (take_letter('i', in, item))
    return take_word("nf", in, item) && (!take_letter('i', in, item) || take_word("nity", in, item));
  size_t digits = take_if(next(in) == '0', in, item);
  unsigned base = digits && in->width > 1 && take_letter('x', in, item) ? 16 : 10;
  digits = (base == 10 ? digits : 0) + take_digits(base, in, item);
  int has_point = take_if(next(in) == '.', in, item);
  digits += has_point ? take_digits(base, in, item) : 0;
  if (digits && take_letter(base == 16 ? 'p' : 'e', in, item)) {
    take_sign(in, item);
    take_digits(10, in, item);
  }
  return digits || base == 16 && has_point;
}

static enum result real(struct input *in, struct item *item, enum size size, void *place) {
  if (!take_real(in, item))
    return MISMATCHED;
  if (place && size == LONGER)
    *(long double *)place = strtold(item->text, 0);
  else if (place && size == LONG)
    *(double *)place = strtod(item->text, 0);
  else if (place)
    *(float *)place = strtof(item->text, 0);
  return MATCHED;
}

// `set` begins after its `[`, and ends at `end`.
static int is_in_set(int c, const unsigned char *set, const unsigned char *end) {
  int is_inverted = *set == '^', found = 0;
  for (const unsigned char *first = set + is_inverted, *at = first; at != end; at++)
    if (*at == '-' && at != first && at + 1 != end && at[-1] <= at[1])
      found |= (at[-1] <= c) & (c <= at[1]);
    else
      found |= c == *at;
  return found != is_inverted;
}

// `conversion` points to the `c`, the `s` or the `[`, and `end` to the last character of the directive.
static enum result characters(const unsigned char *conversion, const unsigned char *end, struct input *in,
                              struct item *item, int is_wide, int allocates, void *place) {
  for (int c; (c = next(in)) != EOF; take(in, item))
    if (*conversion == 's' ? is_space(c) : *conversion == '[' && !is_in_set(c, conversion + 1, end))
      break;
  if (!item->length)
    return MISMATCHED;
  size_t count = item->length + (*conversion != 'c');
  if (place && allocates)
    place = *(void **)place = malloc(count * (is_wide ? sizeof(wchar_t) : 1));
  if (place && !is_wide)
    memcpy(place, item->text, count);
  mbstate_t state = {0};
  for (size_t at = 0; place && is_wide && at < count; at++) {
    size_t taken = mbrtowc(place, item->text + at, 1, &state);
    if (taken == (size_t)-1)
      return MISMATCHED;
    place = (wchar_t *)place + (taken != (size_t)-2);
  }
  return MATCHED;
}

static size_t number_in(const unsigned char **format) {
  size_t number = 0;
  for (; is_digit(**format, 10); ++*format)
    number = 10 * number + **format - '0';
  return number;
}

static enum size size_in(const unsigned char **format) {
  int letter = **format;
  if (!letter || !strchr("hlLqjzt", letter))
    return INT;
  int is_doubled = *++*format == letter && (letter == 'h' || letter == 'l');
  *format += is_doubled;
  return letter == 'h' ? SHORT - is_doubled : is_doubled || letter == 'L' || letter == 'q' ? LONGER : LONG;
}

static void *argument_at(size_t position, va_list all) {
  va_list rest;
  va_copy(rest, all);
  while (--position)
    va_arg(rest, void *);
  void *argument = va_arg(rest, void *);
  va_end(rest);
  return argument;
}

// Follows the directive after a `%`, and leaves `format` at its last character.
static enum result convert(const unsigned char **format, struct input *in, va_list all, va_list *rest, int *stored) {
  const unsigned char *at = *format + 1;
  size_t position = number_in(&at);
  if (position && *at == '$')
    at++;
  else
    position = 0, at = *format + 1;
  int is_dropped = 0;
  for (; *at == '*' || *at == '\'' || *at == 'I'; at++)
    is_dropped |= *at == '*';
  size_t width = number_in(&at);
  int allocates = *at == 'm';
  at += allocates;
  enum size size = size_in(&at);
  unsigned char conversion = *at == 'C' || *at == 'S' ? (size = LONG, *at | 32) : *at;
  const unsigned char *end = at;
  if (conversion == '[') {
    end += 1 + (at[1] == '^');
    end = (const unsigned char *)(*end ? strchr((const char *)end + 1, ']') : 0);
  }
  if (!conversion || !end || !strchr("%ncs[diouxXpaefgAEFG", conversion))
    return MISMATCHED;
  *format = end;
  if (!strchr("c[n", conversion))
    skip_spaces(in);
  if (conversion != 'n' && peek(in) == EOF)
    return EXHAUSTED;
  if (conversion == '%')
    return peek(in) == '%' ? advance(in), MATCHED : MISMATCHED;
  void *place = is_dropped ? 0 : position ? argument_at(position, all) : va_arg(*rest, void *);
  if (conversion == 'n')
    return store(place, size, in->count), MATCHED;
  in->width = width ? width : conversion == 'c' ? 1 : SIZE_MAX;
  struct item item;
  item.text = item.first, item.length = 0, item.room = sizeof item.first;
  enum result result =
      strchr("cs[", conversion)
          ? characters(conversion == '[' ? at : &conversion, end, in, &item, size >= LONG, allocates, place)
      : strchr("diouxXp", conversion) ? integer(conversion, in, &item, size, place)
                                      : real(in, &item, size, place);
  if (item.text != item.first)
    free(item.text);
  *stored += result == MATCHED && !is_dropped;
  return result;
}

static int scan(struct input *in, const char *text, va_list all) {
  va_list rest;
  va_copy(rest, all);
  int stored = 0;
  enum result result = MATCHED;
  for (const unsigned char *format = (const unsigned char *)text; result == MATCHED && *format; format++)
    if (is_space(*format))
      skip_spaces(in);
    else if (*format == '%')
      result = convert(&format, in, all, &rest, &stored);
    else if (peek(in) == *format)
      advance(in);
    else
      result = peek(in) == EOF ? EXHAUSTED : MISMATCHED;
  va_end(rest);
  return result == EXHAUSTED && !stored ? EOF : stored;
}

REPLACEABLE int vfscanf(FILE *file, const char *format, va_list arguments) {
  FLOCK(file);
  int stored = scan(&(struct input){.file = file}, format, arguments);
  FUNLOCK(file);
  return stored;
}
weak_alias(vfscanf, __isoc99_vfscanf);

REPLACEABLE int vsscanf(const char *text, const char *format, va_list arguments) {
  return scan(&(struct input){.text = (const unsigned char *)text}, format, arguments);
}
weak_alias(vsscanf, __isoc99_vsscanf);
