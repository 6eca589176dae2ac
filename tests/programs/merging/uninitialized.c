// Only one side writes the variable, and a function branches on it.
// flags: --check uninitialized
#include <anabranch.h>

static int sign(int value) {
  if (value < 0) // BUG: uninitialized
    return -1;
  return value > 0;
}

int main(void) {
  char in[3];
  anabranch_symbolic(in);
  int always, sometimes;
  if (in[0] == 'a')
    always = 1;
  else
    always = in[2];
  if (in[1] == 's')
    sometimes = -4;
  int *volatile late = &sometimes;
  return sign(always) + sign(*late) + 2;
}
