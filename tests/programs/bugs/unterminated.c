// strncpy leaves no terminator when the source fills the buffer.
#include <klee/klee.h>
#include <string.h>

int main(void) {
  char source[6] = {0}, name[4];
  klee_make_symbolic(source, 5, "source");
  strncpy(name, source, sizeof name);
  return (int)strlen(name); // BUG: out-of-bounds
}
