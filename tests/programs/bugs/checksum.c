// The bug lies behind a table-driven CRC.
#include <klee/klee.h>
#include <stdint.h>
#include <stdlib.h>

int main(void) {
  uint16_t table[256], crc = 0xffff;
  for (int i = 0; i < 256; i++) {
    table[i] = (uint16_t)i;
    for (int bit = 0; bit < 8; bit++)
      table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xa001 : 0);
  }
  uint8_t frame[3];
  klee_make_symbolic(frame, sizeof frame, "frame");
  for (int i = 0; i < 3; i++)
    crc = crc >> 8 ^ table[(crc ^ frame[i]) & 255];
  if (crc == 0x1d0f)
    abort(); // BUG: abort
  return 0;
}
