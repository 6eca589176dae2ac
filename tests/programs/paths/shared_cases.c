// Cases that share their code are one path.
// paths: 3
#include <klee/klee.h>

int main(void) {
  char c;
  klee_make_symbolic(&c, 1, "c");
  switch (c) {
  case ' ': case '\t': case '\n': return 1;
  case '0' ... '9': return 2;
  default: return 0;
  }
}
