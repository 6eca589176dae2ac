// Each signed operation has its own way to overflow; narrow types are promoted and have none.
// numbers: any
#include <klee/klee.h>

int main(void) {
  unsigned char operation;
  int a;
  klee_make_symbolic(&operation, 1, "operation");
  klee_make_symbolic(&a, sizeof a, "a");
  short narrow = (short)a;
  unsigned short half = (unsigned short)a;
  switch (operation) {
  case 0: return -a > 0; // BUG: signed-overflow
  case 1: return ++a > 0; // BUG: signed-overflow
  case 2: return a - 5 > 0; // BUG: signed-overflow
  case 3: return a * 1000 > 0; // BUG: signed-overflow
  case 4: return half * half > 9; // BUG: signed-overflow
  case 5: return a % (operation - 6); // BUG: signed-overflow
  case 6: return (long)a * 0x100000001L > 0; // BUG: signed-overflow
  case 7: return (long)a * 1000 > 0;
  default: return ++narrow > 0;
  }
}
