// The hooks for symbolic values in a native build: they hand out the inputs of one test.
// The file holds the mask of checks that are off, then each input's size and bytes. Numbers have 64 bits.
#include "inputs.h"
#include "hooks.h"
#include "linux.h"
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

// Only a build with MemorySanitizer has this.
REPLACEABLE void __msan_unpoison(const volatile void *address, size_t size);

static const volatile unsigned char *next, *end;
static uint64_t checks_off;

static _Noreturn void misfit(const char *why, const char *detail) {
  say("\nanabranch: the test does not fit the program: ");
  say(why);
  say(detail);
  say("\n");
  leave(MISFIT);
}

static uint64_t take_number(void) {
  uint64_t number = 0;
  for (int i = 0; i < 8; i++)
    number |= (uint64_t)*next++ << 8 * i;
  return number;
}

void __anabranch_load_test(const char *path) {
  long file = LINUX(open, path, O_RDONLY), size = LINUX(lseek, file, 0, SEEK_END);
  long start = LINUX(mmap, 0, size, PROT_READ, MAP_PRIVATE, file, 0);
  if (size < 8 || start < 0)
    misfit("cannot read ", path);
  LINUX(close, file);
  next = (const unsigned char *)start;
  end = next + size;
  checks_off = take_number();
}

int __anabranch_checks(uint64_t check) { return end && !(checks_off & check); }

int __anabranch_unbuffered(void) { return end != 0; }

void __anabranch_make_symbolic(void *address, size_t size, const char *name) {
  if (!end) {
    say("This program has symbolic inputs. Explore it with `anabranch run`, and repeat its tests with `anabranch replay`.\n");
    leave(MISFIT);
  }
  // A test keeps no node that only tells the shape of a value.
  if (!size && *name == '\x1f')
    return;
  if (end - next < 8)
    misfit("it has no value for ", name);
  if (take_number() != size || (size_t)(end - next) < size)
    misfit("it has a value of another size for ", name);
  __anabranch_check_read(address, size);
  if (__msan_unpoison)
    __msan_unpoison(address, size);
  for (unsigned char *out = address; size--;)
    *out++ = *next++;
}

void __anabranch_assume(uintptr_t condition) {
  if (!condition)
    misfit("an assumption is false", "");
}

// replay/report.rs reads this line.
void __anabranch_result(const void *address, size_t size) {
  say("\nanabranch-result: ");
  for (const unsigned char *byte = address; size--; byte++)
    say((char[]){"0123456789abcdef"[*byte >> 4], "0123456789abcdef"[*byte & 15], 0});
  say("\n");
}

void __anabranch_prefer(uintptr_t condition) {}

void __anabranch_discard(void) { misfit("the program discards it", ""); }

int __anabranch_is_symbolic(uintptr_t value) { return 0; }

uintptr_t __anabranch_concretize(uintptr_t value) { return value; }
uintptr_t __anabranch_example(uintptr_t value) { return value; }
size_t __anabranch_bound(size_t most, size_t longest, size_t element) { return longest; }
uintptr_t __anabranch_pinned(uintptr_t value) { return value; }
int __anabranch_is_same(const void *a, const void *b, size_t size) { return 0; }
void __anabranch_silent_exit(void) { misfit("the program ends it without a test", ""); }
void __anabranch_unsupported(const char *what) {}

// replay/report.rs reads this line. An ordinary run goes on, as it would if it were built without the check.
void __anabranch_violation(long kind, const char *message, void (*function)()) {
  if (!__anabranch_checks(kind == OUT_OF_BOUNDS ? NO_BOUNDS : 0))
    return;
  say("\nanabranch-violation: ");
  say(message);
  say("\n");
  leave(FOUND_BUG);
}

// A build with clang's AddressSanitizer has the versions that check.
REPLACEABLE void __sanitizer_annotate_contiguous_container(void) {}
REPLACEABLE void __sanitizer_annotate_double_ended_contiguous_container(void) {}

int __anabranch_is_replay(void) { return end != 0; }

// The hooks of generated harnesses, which drivers/src/c/shapes.h describes.
uint64_t __anabranch_entry(void) {
  uint32_t entry;
  __anabranch_make_symbolic(&entry, sizeof entry, "the choice of a function");
  return entry;
}

uintptr_t __anabranch_select(uintptr_t condition, uintptr_t a, uintptr_t b) { return condition ? a : b; }
int __anabranch_observes(void) { return 1; }
void __anabranch_require_live(const void *object) {}
void __anabranch_refuse(const char *why) { misfit(why, ""); }

void *__anabranch_shrunk(void *block, size_t size) {
  void *malloc(size_t), free(void *), *smaller = malloc(size);
  __builtin_memcpy(smaller, block, size);
  free(block);
  return smaller;
}

// rt_sigprocmask reads its set before it refuses the request, so its error tells whether a page can be read.
static int is_readable(uintptr_t address) {
  enum { BAD_ADDRESS = -14 };
  return address >= 4096 && LINUX(rt_sigprocmask, -1, address & -8, 0, 8) != BAD_ADDRESS;
}

int __anabranch_peek(void *to, const void *from, size_t size, uintptr_t is_number) {
  if (!is_readable((uintptr_t)from) || !is_readable((uintptr_t)from + size - 1))
    return 0;
  for (size_t at = 0; at < size; at++)
    ((unsigned char *)to)[at] = ((const volatile unsigned char *)from)[at];
  if (__msan_unpoison)
    __msan_unpoison(to, size);
  return 1;
}
