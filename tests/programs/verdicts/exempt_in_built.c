// The attribute counts where only a sanitizer's build has it, and in a program built by `anabranch cc`.
// flags: --sym-stdin 1
// cc: -O1
#include <stdio.h>

#if __has_feature(address_sanitizer)
__attribute__((no_sanitize_address))
#endif
static int has_zero_first(const char *text) { return (*(const unsigned *)text & 255) == 0; }

int main(void) {
  _Alignas(4) char text[2] = {getchar(), 0};
  return 1 / !has_zero_first(text); // BUG: division-by-zero
}
