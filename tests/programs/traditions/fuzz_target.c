// A fuzz target gets a block of exactly the input's size, after its set-up has run.
// flags: --param bytes:5
#include <assert.h>
#include <stddef.h>
#include <stdint.h>

static int ready;

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  ready = *argc == 1 && (*argv)[0][0] == 'f';
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  assert(ready && size <= 5);
  if (data[0] != 'T' || size < 2) // BUG: out-of-bounds
    return -1;
  if (size == 5 && data[1] <= 3)
    return data[2 + data[1]]; // BUG: out-of-bounds
  return 0;
}
