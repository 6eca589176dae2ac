// A mask rounds up to a power of two as a division does.
#include <anabranch.h>
#include <stdint.h>

int main(void) {
  size_t size = anabranch_size("size");
  unsigned bits = anabranch_unsigned("bits");
  if (bits > 20 || size > SIZE_MAX / 2)
    return 1;
  size_t unit = (size_t)1 << bits;
  anabranch_assert(((size + unit - 1) & ~(unit - 1)) == (size + unit - 1) / unit * unit);
}
