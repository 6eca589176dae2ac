// A switch promises that it has seen every case.
#include <klee/klee.h>

int main(void) {
  unsigned char opcode;
  klee_make_symbolic(&opcode, 1, "opcode");
  switch (opcode >> 5) {
  case 0 ... 3: return 1;
  case 4: case 6: return 2;
  case 7: return 3;
  default: __builtin_unreachable(); // BUG: unreachable
  }
}
