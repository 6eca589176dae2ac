// Control flow: switches, computed gotos, values that swap in loops, arrays of variable length, and longjmp.
#include "show.h"
#include <alloca.h>
#include <setjmp.h>

static int interpret(const unsigned char *code) {
  static void *const operations[] = {&&stop, &&increment, &&twice, &&skip};
  static const int distances[] = {0, &&increment - &&stop};
  int value = 0;
  goto *(&&stop + distances[OPAQUE(1)]);
increment:
  value++;
  goto *operations[*code++];
twice:
  value *= 2;
  goto *operations[*code++];
skip:
  code++;
  goto *operations[*code++];
stop:
  return value;
}

static const char *classify(__int128 n) {
  switch (n) {
  case -1: return "minus one";
  case 0: case 2: case 4: return "even";
  case 10 ... 20: return "teens";
  case (__int128)1 << 100: return "huge";
  default: return "other";
  }
}

static unsigned rotate(unsigned a, unsigned b, unsigned c, int rounds) {
  unsigned previous = 0;
  while (rounds--) {
    unsigned first = previous = a;
    a = b, b = c, c = first;
    if (a & 1)
      first = b, b = a, a = first;
  }
  return previous * 1000 + a * 100 + b * 10 + c;
}

static int two_entries(int n) {
  int total = 0;
  if (n & 1)
    goto inside;
  while (n > 0) {
    total += n;
  inside:
    n -= 3;
  }
  return total;
}

static long triangles(int n) {
  long total = 0;
  for (int size = 1; size <= n; size++) {
    long grid[size][size + 1];
    for (int i = 0; i < size * (size + 1); i++)
      grid[i / (size + 1)][i % (size + 1)] = i;
    total += grid[size - 1][size] + sizeof grid;
  }
  char *text = alloca(n);
  memset(text, 3, n);
  return total + text[n - 1];
}

static jmp_buf escape;

__attribute__((noinline)) static void descend(int depth) {
  if (depth == 0)
    longjmp(escape, 5);
  descend(depth - 1);
  puts("not reached");
}

static int jumps(int kept) {
  volatile int rounds = 0;
  int product = kept * 7;
  if (setjmp(escape))
    SHOW(product + kept);
  if (++rounds < 3)
    descend(OPAQUE(rounds) * 11 + OPAQUE(2));
  return rounds;
}

static void *builtin_escape[5];

__attribute__((noinline)) static void builtin_leave(void) { __builtin_longjmp(builtin_escape, 1); }

static int builtin_jumps(int kept) {
  volatile int rounds = 0;
  if (__builtin_setjmp(builtin_escape))
    SHOW(kept + rounds);
  if (++rounds < 3)
    builtin_leave();
  return rounds;
}

static void barriers(void) {
  long a = 5, b = 6;
  int cell = 7;
  __asm__ volatile("" : "+r"(a), "+r"(b) : : "memory");
  __asm__ volatile("" : "+m"(cell));
  __asm__("" : "=r"(b) : "0"(a));
  unsigned narrow;
  __asm__("" : "=g"(narrow) : "0"(OPAQUE(0x500000009)));
  SHOW(narrow);
  __builtin_prefetch(&cell);
  __builtin_assume(cell == 7);
  SHOW(__builtin_expect(a + b + cell, 1));
  SHOW(__builtin_constant_p(OPAQUE(1)));
  SHOW(__builtin_object_size(OPAQUE(&cell), 0));
  SHOW(__builtin_frame_address(0) == OPAQUE(__builtin_frame_address(0)));
}

int main(void) {
  SHOW(interpret((const unsigned char[]){1, 2, 3, 0, 2, 1, 0}));
  __int128 cases[] = {-1, 0, 3, 4, 15, (__int128)1 << 100, (__int128)1 << 64};
  for (int i = 0; i < COUNT(cases); i++)
    puts(classify(OPAQUE(cases[i])));
  for (int i = 0; i < 7; i++) {
    SHOW(rotate(OPAQUE(1), OPAQUE(2), OPAQUE(4), OPAQUE(i)));
    SHOW(two_entries(OPAQUE(i + 10)));
  }
  SHOW(triangles(OPAQUE(9)));
  SHOW(jumps(OPAQUE(6)));
  SHOW(builtin_jumps(OPAQUE(6)));
  barriers();
}
