// A long input: escape the control characters of a text, up to its first NUL. There is one path for each length.
#include <klee/klee.h>

#ifndef SIZE
#define SIZE 10000
#endif

static unsigned char text[SIZE], shown[SIZE];

int main(void) {
  klee_make_symbolic(text, sizeof text, "text");
  unsigned length = 0;
  for (; length < SIZE && text[length]; length++)
    shown[length] = text[length] | (text[length] < 32) << 6;
  return length > 0 && shown[length - 1] > 127;
}
