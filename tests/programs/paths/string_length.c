// The C library forks once for each place where a string can end.
// paths: 6
#include <klee/klee.h>
#include <string.h>

int main(void) {
  char text[6] = {0};
  klee_make_symbolic(text, 5, "text");
  int length = 0;
  for (size_t i = 0; i < strlen(text); i++)
    length++;
  return length;
}
