// Atomic operations, as one thread sees them.
#include "show.h"

#define ORDER __ATOMIC_SEQ_CST

#define TEST(T)                                                                                                        \
  for (int i = 0; i < 4; i++) {                                                                                        \
    static T cell;                                                                                                     \
    __atomic_store_n(&cell, next_random(), ORDER);                                                                     \
    SHOW(__atomic_fetch_add(&cell, next_random(), ORDER));                                                             \
    SHOW(__atomic_sub_fetch(&cell, next_random(), ORDER));                                                             \
    SHOW(__atomic_fetch_and(&cell, next_random(), ORDER));                                                             \
    SHOW(__atomic_fetch_or(&cell, next_random(), ORDER));                                                              \
    SHOW(__atomic_fetch_xor(&cell, next_random(), ORDER));                                                             \
    SHOW(__atomic_fetch_nand(&cell, next_random(), ORDER));                                                            \
    SHOW(__atomic_fetch_min(&cell, next_random(), ORDER));                                                             \
    SHOW(__atomic_fetch_max(&cell, next_random(), ORDER));                                                             \
    SHOW(__atomic_exchange_n(&cell, i, ORDER));                                                                        \
    T expected = 2;                                                                                                    \
    SHOW(__atomic_compare_exchange_n(&cell, &expected, 77, 0, ORDER, ORDER));                                          \
    __atomic_thread_fence(ORDER);                                                                                      \
    SHOW(__atomic_load_n(&cell, ORDER) + expected);                                                                    \
  }

int main(void) {
  TEST(int8_t)
  TEST(uint16_t)
  TEST(int32_t)
  TEST(uint64_t)

  static double total = 1.5;
  SHOW(__atomic_fetch_add(&total, 2.25, ORDER));
  SHOW(__atomic_fetch_sub(&total, 0.5, ORDER));
  SHOW(__atomic_fetch_max(&total, 9.0, ORDER));
  SHOW(total);

  static int numbers[] = {1, 2, 3};
  static int *cursor = numbers;
  __atomic_fetch_add(&cursor, 2 * sizeof(int), ORDER);
  SHOW(*cursor);
}
