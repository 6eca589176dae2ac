// A region is run without questions, and the bugs on its infeasible sides are none.
#include <anabranch.h>

int main(void) {
  int a, b, *none = 0, result = 0;
  anabranch_symbolic(a);
  anabranch_symbolic(b);
  if (a < b) {
    if (b < a)
      result = *none;
    switch (a - (long)b) {
    case 0:
      result = 1 / result;
      break;
    case -1048576:
      result = *none; // BUG: null-dereference
      break;
    default:
      result = 3;
    }
  }
  return result;
}
