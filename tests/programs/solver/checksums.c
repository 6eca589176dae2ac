// Two ways to compute a CRC agree, and so do two ways to compute a hash.
#include <anabranch.h>
#include <stdint.h>

static uint16_t shifted(uint16_t sum) {
  for (int bit = 0; bit < 8; bit++)
    sum = sum << 1 ^ (0x1021 & -(sum >> 15));
  return sum;
}

int main(void) {
  uint16_t table[256], by_table = 0xffff, by_bit = 0xffff;
  uint32_t by_product = 5381, by_shift = 5381;
  for (int byte = 0; byte < 256; byte++)
    table[byte] = shifted(byte << 8);
  unsigned char text[6];
  anabranch_symbolic(text);
  for (int at = 0; at < 6; at++) {
    by_table = by_table << 8 ^ table[by_table >> 8 ^ text[at]];
    by_bit = shifted(by_bit ^ text[at] << 8);
    by_product = by_product * 33 + text[at];
    by_shift = (by_shift << 5) + by_shift + text[at];
  }
  anabranch_assert(by_table == by_bit);
  anabranch_assert(by_product == by_shift);
}
