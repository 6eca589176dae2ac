// Arithmetic, comparisons and the bit builtins, at each standard width and at the edges of its range.
#include "show.h"

#define TEST(name, S, U, BITS)                                                                                         \
  static void name(void) {                                                                                             \
    U top = (U)1 << (BITS - 1), values[] = {0, 1, 7, top - 1, top, -1, 0, 0};                                          \
    fill_random(values + 6, 2 * sizeof(U));                                                                            \
    for (int i = 0; i < COUNT(values); i++) {                                                                          \
      U a = OPAQUE(values[i]);                                                                                         \
      S x = a;                                                                                                         \
      SHOW(__builtin_popcountg(a));                                                                                    \
      SHOW(__builtin_clzg(a, BITS));                                                                                   \
      SHOW(__builtin_ctzg(a, BITS));                                                                                   \
      SHOW((__int128)x);                                                                                               \
      SHOW((U)(x < 0 ? -a : a));                                                                                       \
      for (int j = 0; j < COUNT(values); j++) {                                                                        \
        U b = OPAQUE(values[j]), u;                                                                                    \
        S y = b, s;                                                                                                    \
        int n = b % BITS;                                                                                              \
        SHOW((a < b) | (a >= b) << 1 | (x < y) << 2 | (x >= y) << 3 | (a == b) << 4);                                  \
        SHOW((x > y) - (x < y));                                                                                       \
        SHOW((a > b) - (a < b));                                                                                       \
        SHOW(__builtin_add_overflow(a, b, &u) ? ~u : u);                                                               \
        SHOW(__builtin_sub_overflow(a, b, &u) ? ~u : u);                                                               \
        SHOW(__builtin_mul_overflow(a, b, &u) ? ~u : u);                                                               \
        SHOW(__builtin_add_overflow(x, y, &s) ? ~s : s);                                                               \
        SHOW(__builtin_sub_overflow(x, y, &s) ? ~s : s);                                                               \
        SHOW(__builtin_mul_overflow(x, y, &s) ? ~s : s);                                                               \
        SHOW(__builtin_add_overflow(x, b, &s) ? ~s : s);                                                               \
        SHOW(__builtin_mul_overflow(x, b, &u) ? ~u : u);                                                               \
        SHOW(__builtin_elementwise_add_sat(a, b));                                                                     \
        SHOW(__builtin_elementwise_sub_sat(a, b));                                                                     \
        SHOW(__builtin_elementwise_add_sat(x, y));                                                                     \
        SHOW(__builtin_elementwise_sub_sat(x, y));                                                                     \
        SHOW(__builtin_elementwise_min(x, y) ^ __builtin_elementwise_max(a, b));                                       \
        SHOW(__builtin_elementwise_fshl(a, (U)~b, b));                                                                 \
        SHOW(__builtin_elementwise_fshr(a, (U)~b, b));                                                                 \
        SHOW((U)(a << n) ^ a >> n ^ ~(x >> n));                                                                        \
        if (b != 0)                                                                                                    \
          SHOW(a / b ^ a % b);                                                                                         \
        if (b != 0 && y != -1)                                                                                         \
          SHOW(x / y ^ x % y);                                                                                         \
      }                                                                                                                \
    }                                                                                                                  \
  }

TEST(bytes, int8_t, uint8_t, 8)
TEST(shorts, int16_t, uint16_t, 16)
TEST(ints, int32_t, uint32_t, 32)
TEST(longs, int64_t, uint64_t, 64)
TEST(pairs, __int128, unsigned __int128, 128)

static void orders_of_bits(void) {
  uint64_t a = OPAQUE(0x0123456789abcdefu);
  SHOW(__builtin_bswap16(a));
  SHOW(__builtin_bswap32(a));
  SHOW(__builtin_bswap64(a));
  SHOW(__builtin_bitreverse8(a));
  SHOW(__builtin_bitreverse64(a));
  SHOW(__builtin_rotateleft32(a, 5));
  SHOW(__builtin_rotateright64(a, OPAQUE(64)));
  SHOW(__builtin_parityl(a));
  SHOW(__builtin_ffsl(a << 9));
  SHOW(__builtin_clrsbl(a));
}

// Each comparison is between values that were promoted from a narrower type.
static void promotions(void) {
  for (int i = -128; i < 128; i += 51) {
    signed char s = OPAQUE(i);
    unsigned char u = OPAQUE(i);
    SHOW((s < 200) | (s == 255) << 1 | (u < -1) << 2 | (u == s) << 3 | (s < 5u) << 4 | (s <= -77u) << 5 | (u > 127) << 6);
    SHOW((uint64_t)(uint16_t)s);
    SHOW((int16_t)(long)u);
  }
}

int main(void) {
  bytes();
  shorts();
  ints();
  longs();
  pairs();
  orders_of_bits();
  promotions();
  return 3;
}
