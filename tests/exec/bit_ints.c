// Integers of odd widths, and of more bits than a register has.
#include "show.h"

// The bits above the width are padding, so a value is extended before it is shown.
#define WIDE(...) SHOW((_BitInt(512))(__VA_ARGS__))

#define TEST(BITS)                                                                                                     \
  static void test_##BITS(void) {                                                                                      \
    typedef unsigned _BitInt(BITS) U;                                                                                  \
    typedef signed _BitInt(BITS) S;                                                                                    \
    unsigned _BitInt(512) noise[2];                                                                                    \
    fill_random(noise, sizeof noise);                                                                                  \
    U values[] = {0, 3, (U)1 << (BITS - 1), -1, noise[0], (U)noise[1] >> BITS / 3};                                    \
    for (int i = 0; i < COUNT(values); i++) {                                                                          \
      U a = OPAQUE(values[i]);                                                                                         \
      S x = a;                                                                                                         \
      SHOW(__builtin_popcountg(a));                                                                                    \
      SHOW(__builtin_clzg(a, BITS));                                                                                   \
      SHOW(__builtin_ctzg(a, BITS));                                                                                   \
      WIDE(__builtin_elementwise_bitreverse(a));                                                                       \
      WIDE(x >> (BITS - 2));                                                                                           \
      SHOW((int)x);                                                                                                    \
      for (int j = 0; j < COUNT(values); j++) {                                                                        \
        U b = OPAQUE(values[j]);                                                                                       \
        S y = b;                                                                                                       \
        int n = next_random() % BITS;                                                                                  \
        SHOW((a < b) | (a <= b) << 1 | (x < y) << 2 | (x >= y) << 3 | (a == b) << 4 | (a != b) << 5);                  \
        WIDE(a + b);                                                                                                   \
        WIDE(a - b);                                                                                                   \
        WIDE(a * b);                                                                                                   \
        WIDE((a & b) ^ (~a | b));                                                                                      \
        WIDE(a << n);                                                                                                  \
        WIDE(a >> n);                                                                                                  \
        WIDE(x >> n);                                                                                                  \
        WIDE(x < y ? x : y);                                                                                           \
        if (b != 0)                                                                                                    \
          WIDE(a / b ^ a % b);                                                                                         \
        if (b != 0 && y != -1)                                                                                         \
          WIDE(x / y ^ x % y);                                                                                         \
        if (x > 0 && y < 0)                                                                                            \
          WIDE(x + y);                                                                                                 \
      }                                                                                                                \
    }                                                                                                                  \
  }

TEST(5)
TEST(24)
TEST(48)
TEST(65)
TEST(127)
TEST(129)
TEST(256)
TEST(400)

unsigned _BitInt(200) stored = 0x123456789abcdef0fedcba98765432100011223344556677uwb;
signed _BitInt(300) negative = -0x123456789abcdef0fedcba98765432100011223344556677wb;

int main(void) {
  test_5();
  test_24();
  test_48();
  test_65();
  test_127();
  test_129();
  test_256();
  test_400();
  WIDE(OPAQUE(stored));
  WIDE(OPAQUE(negative));
}
