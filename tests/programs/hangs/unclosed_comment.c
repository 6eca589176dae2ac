// The scanner stays at the terminator when a comment is not closed.
#include <klee/klee.h>

int main(void) {
  char text[4];
  klee_make_symbolic(text, sizeof text, "text");
  text[3] = 0;
  const char *at = text;
  if (*at == '(')
    while (*at != ')') // BUG: hang
      at += *at != 0;
  return at - text;
}
