// A fuzz target may change its input if it puts it back, and may not exit.
// flags: --param bytes:2
#include <stdint.h>
#include <stdlib.h>

static void give_up(void) { exit(0); } // BUG: abort

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 2) {
    uint8_t *bytes = (uint8_t *)data, last = bytes[1];
    bytes[1] = 0;
    if (bytes[0] == '!')
      give_up();
    bytes[1] = last;
  }
  return 0;
}
