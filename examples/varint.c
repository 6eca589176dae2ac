// A proof instead of a bug: every 64-bit number survives being encoded and decoded, and fits the buffer.
//
//     ./x run examples/varint.c --require-complete
//
// paths: 10
#include <anabranch.h>
#include <stdint.h>

// Seven bits to a byte, the lowest first. The top bit says that more follow.
static size_t encode(uint64_t value, uint8_t *out) {
  size_t length = 0;
  for (; value >= 0x80; value >>= 7)
    out[length++] = (uint8_t)(value | 0x80);
  out[length++] = (uint8_t)value;
  return length;
}

static size_t decode(const uint8_t *in, uint64_t *value) {
  size_t length = 0;
  *value = 0;
  do
    *value |= (uint64_t)(in[length] & 0x7f) << 7 * length;
  while (in[length++] & 0x80);
  return length;
}

int main(void) {
  uint64_t value, decoded;
  uint8_t buffer[10];
  anabranch_symbolic(value);
  size_t length = encode(value, buffer);
  anabranch_assert(decode(buffer, &decoded) == length);
  anabranch_assert(decoded == value);
  return 0;
}
