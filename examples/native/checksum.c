// A packet's handler has a bug behind a check that only the system's zlib can compute:
//
//   anabranch run examples/native/checksum.c --native libz.so.1
//
// flags: --native libz.so.1
// complete: no
#include <anabranch.h>
#include <stdint.h>

unsigned long crc32(unsigned long crc, const unsigned char *bytes, unsigned length);

struct packet {
  unsigned char payload[4];
  uint32_t checksum;
  unsigned char slot;
};

int main(void) {
  static int counts[8];
  struct packet packet;
  anabranch_symbolic(packet);
  unsigned char payload[sizeof packet.payload];
  for (unsigned i = 0; i < sizeof payload; i++)
    payload[i] = packet.payload[i];
  if (crc32(0, payload, sizeof payload) != packet.checksum)
    return 1;
  if (packet.slot <= 8)
    counts[packet.slot]++; // BUG: out-of-bounds
  return 0;
}
