// A header is read through a union of bit-fields, one of them signed.
#include <assert.h>
#include <klee/klee.h>
#include <stdint.h>

union header {
  uint32_t word;
  struct { unsigned version : 3; int delta : 7; unsigned length : 13, flags : 9; } field;
};

int main(void) {
  union header header;
  klee_make_symbolic(&header.word, sizeof header.word, "word");
  if (header.field.version != 5 || header.field.delta != -33)
    return 1;
  header.field.length += 100;
  assert(header.field.length != 3 || header.word >> 23 != 0x155); // BUG: assertion
  return 0;
}
