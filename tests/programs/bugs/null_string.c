// A null pointer reaches the C library.
#include <klee/klee.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
  char from_environment;
  klee_make_symbolic(&from_environment, 1, "from_environment");
  const char *home = "/root";
  if (from_environment == 1)
    home = getenv("HOME");
  return (int)strlen(home); // BUG: null-dereference
}
