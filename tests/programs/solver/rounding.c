// Laws of quotients at full width.
#include <anabranch.h>
#include <stdint.h>

int main(void) {
  uint64_t n, d;
  anabranch_symbolic(n);
  anabranch_symbolic(d);
  anabranch_assert(((n / 86400 * 24 + n / 3600 % 24) * 60 + n / 60 % 60) * 60 + n % 60 == n);
  if (n && d)
    anabranch_assert(n / d + (n % d != 0) == (n - 1) / d + 1);
  uint32_t part = n, whole = d, scale = n >> 32;
  if (part < whole && scale)
    anabranch_assert((uint64_t)part * scale / whole < scale);
}
