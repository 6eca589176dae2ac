// Complex products and quotients, of ordinary and extreme numbers, zeros, infinities and NaNs.
#include <math.h>
#include <stdio.h>

static volatile double parts[] = {0, -3e-310, 1.1, -7.3, 1e308, INFINITY, -INFINITY, NAN};

// The sign of a NaN is the hardware's choice.
static void show(long double part) {
  union { long double real; unsigned long words[2]; } bits = {isnan(part) ? NAN : part};
  printf("%hx:%lx ", (short)bits.words[1], bits.words[0]);
}

#define TRY(type)                                                                                                      \
  for (int i = 0; i < 1 << 12; i += 5) {                                                                               \
    type _Complex left = __builtin_complex((type)parts[i & 7], (type)parts[i >> 3 & 7]);                               \
    type _Complex right = __builtin_complex((type)parts[i >> 6 & 7], (type)parts[i >> 9]);                             \
    type _Complex product = left * right, quotient = left / right;                                                     \
    show(__real__ product), show(__imag__ product), show(__real__ quotient), show(__imag__ quotient);                  \
    putchar('\n');                                                                                                     \
  }

int main(void) {
  TRY(float)
  TRY(double)
  TRY(long double)
}
