// The start of a harness for calls with shapes, in C and in C++. nodes.rs has the form of the labels. In C++ it shares a
// translation unit with the user's code, so all its names have a prefix.
typedef unsigned char ab_byte;
typedef unsigned long ab_word;

#ifdef __cplusplus
extern "C" {
#endif
void __anabranch_make_symbolic(void *address, ab_word size, const char *name);
void __anabranch_assume(ab_word condition);
void __anabranch_prefer(ab_word condition);
void __anabranch_result(const void *address, ab_word size);
// Which of the harness's functions this run calls.
ab_word __anabranch_entry(void);
// `condition ? a : b` without a fork.
void *__anabranch_select(ab_word condition, void *a, void *b);
// Frees a block, and returns one of `size` bytes with its start.
void *__anabranch_shrunk(void *block, ab_word size);
// Rules the path out if the object has been freed.
void __anabranch_require_live(const void *object);
// Whether this run reports what the call has left behind. In the engine, only a run of one input does.
int __anabranch_observes(void);
// Copies bytes if they can be read. The engine also refuses those that are uninitialised, and a number that is an address.
int __anabranch_peek(void *to, const void *from, ab_word size, ab_word is_number);
#ifdef __cplusplus
}
#endif

#define AB_FUNCTION static __attribute__((unused))
enum { AB_KEPT = 4096, AB_LONGEST = 4096, AB_VISITS = 256 };

// The harness keeps its blocks within reach, so that none is a leak.
static void *volatile ab_kept[AB_KEPT];
static ab_word ab_kept_count;

AB_FUNCTION ab_byte *ab_keep(void *block) { return (ab_byte *)(ab_kept[ab_kept_count++ % AB_KEPT] = block); }
AB_FUNCTION ab_byte *ab_block(ab_word size) { return ab_keep(__builtin_calloc(size, 1)); }
AB_FUNCTION void *ab_allocate(ab_word size) { return __builtin_malloc(size); }

// The engine knows this function by its name.
AB_FUNCTION __attribute__((noinline)) void *ab_unknown(void) __asm__("__anabranch_unknown");
static void *ab_unknown(void) { return ab_keep(__builtin_malloc(0)); }

AB_FUNCTION void ab_mark(const char *label) { __anabranch_make_symbolic(&ab_kept_count, 0, label); }

// A number below `count`, which stays symbolic.
AB_FUNCTION ab_word ab_below(ab_word count, const char *label) {
  unsigned bits = 0;
  __anabranch_make_symbolic(&bits, count <= 256 ? 1 : 4, label);
  return bits % count;
}

// The same number, with each of its values on a path of its own.
AB_FUNCTION ab_word ab_split(ab_word number) {
  ab_word value = 0;
  while (value != number)
    value++;
  return value;
}

AB_FUNCTION void ab_put(ab_byte *object, ab_word offset, ab_word width, ab_word value) {
  for (ab_word bit = 0; bit < width; bit++)
    object[(offset + bit) / 8] |= (value >> bit & 1) << (offset + bit) % 8;
}

AB_FUNCTION void ab_letters(ab_byte *text, ab_word count, const char *label) {
  int has_terminator = label[1] == 'z';
  __anabranch_make_symbolic(text, count, label);
  for (ab_word at = 0; at < count && at < 32; at++)
    __anabranch_prefer(((ab_byte)(text[at] - ' ') < 95) | (has_terminator & (text[at] == 0)));
}

// Up to `most` characters in a block that has room for more. Returns their number.
AB_FUNCTION ab_word ab_text(ab_byte *text, ab_word most, ab_word greatest, const char *label) {
  ab_word length = 0, goes_on = 1;
  ab_letters(text, most, label);
  for (ab_word at = 0; at < most; at++) {
    __anabranch_assume(text[at] <= greatest);
    length += goes_on &= text[at] != 0;
  }
  return length;
}

AB_FUNCTION int ab_is_zero(const ab_byte *object, ab_word size) {
  ab_byte bits = 0;
  while (size--)
    bits |= object[size];
  return !bits;
}

static ab_byte *ab_report;
static ab_word ab_report_size, ab_report_room, ab_visit_count;
static const void *ab_visited[AB_VISITS];

AB_FUNCTION void ab_append(const void *bytes, ab_word size) {
  if (ab_report_size + size > ab_report_room)
    ab_report = (ab_byte *)__builtin_realloc(ab_report, ab_report_room = 2 * (ab_report_size + size));
  for (ab_word at = 0; at < size; at++)
    ab_report[ab_report_size++] = ((const ab_byte *)bytes)[at];
}

AB_FUNCTION void ab_append_text(const char *text) {
  while (*text)
    ab_append(text++, 1);
}

AB_FUNCTION void ab_note(char tag, const char *name, const char *of, const void *bytes, unsigned size) {
  ab_append_text("\037"), ab_append(&tag, 1), ab_append_text(name), ab_append_text("\037"), ab_append_text(of);
  ab_append("", 1), ab_append(&size, 4), ab_append(bytes, size);
}

AB_FUNCTION void ab_tag(char tag, const char *name, const char *of) { ab_note(tag, name, of, "", 0); }

AB_FUNCTION void ab_leaf(char tag, const char *name, const char *of, const void *at, unsigned size) {
  union {
    long double extended;
    double plain;
  } copy;
  if (!__anabranch_peek(&copy, at, tag == 'f' && size == 16 ? 10 : size, tag != 'f'))
    return ab_tag('_', name, "");
  if (tag == 'f' && size == 16)
    copy.plain = copy.extended, size = 8;
  ab_note(tag, name, of, &copy, size);
}

AB_FUNCTION void ab_bits(char tag, const char *name, const char *of, const ab_byte *at, unsigned offset, unsigned width,
                         int is_signed) {
  unsigned __int128 bits = 0;
  if (!__anabranch_peek(&bits, at + offset / 8, (offset % 8 + width + 7) / 8, 0))
    return ab_tag('_', name, "");
  ab_word high = (ab_word)(bits >> offset % 8) << (64 - width);
  ab_word value = is_signed ? (ab_word)((long)high >> (64 - width)) : high >> (64 - width);
  ab_note(tag, name, of, &value, 8);
}

// Bytes for as long as they can be read, or else a text if its terminator can.
AB_FUNCTION void ab_run(char tag, const char *name, const ab_byte *at, ab_word most) {
  static ab_byte copy[AB_LONGEST];
  unsigned size = 0;
  for (; size < most && size < AB_LONGEST && __anabranch_peek(copy + size, at + size, 1, 0); size++)
    if (tag == 's' && !copy[size])
      return ab_note(tag, name, "", copy, size);
  tag == 's' ? ab_tag('_', name, "") : ab_note(tag, name, "", copy, size);
}

// What the pointer at `at` leads to, if that is still to be shown. Otherwise the pointer has its node.
AB_FUNCTION const ab_byte *ab_follow(const void *at, const char *name, int goes_on) {
  const ab_byte *target;
  if (!__anabranch_peek(&target, at, 8, 0))
    return ab_tag('_', name, ""), (ab_byte *)0;
  for (ab_word visit = 0; visit < ab_visit_count; visit++)
    goes_on &= ab_visited[visit] != target;
  if (!target || !goes_on || ab_visit_count == AB_VISITS)
    return ab_tag(target ? '=' : '0', name, "non-null"), (ab_byte *)0;
  return (const ab_byte *)(ab_visited[ab_visit_count++] = target);
}

AB_FUNCTION int ab_is_readable(const void *at) {
  ab_byte copy;
  return __anabranch_peek(&copy, at, 1, 0);
}

// Says that the call has returned, with all that has been noted.
AB_FUNCTION void ab_returned(void) { __anabranch_result(ab_report ? ab_report : (ab_byte *)"", ab_report_size); }
