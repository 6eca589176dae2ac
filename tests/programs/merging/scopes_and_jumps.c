// One side has been through a variable's scope, and a register is read again only after a longjmp.
#include <anabranch.h>
#include <setjmp.h>

static jmp_buf again;

int main(void) {
  char in[4];
  anabranch_symbolic(in);
  int outer = 1, *volatile seen = &outer;
  if (in[0] == 's') {
    int inner = 2;
    seen = &inner;
  }
  volatile int status = in[1] == 'a' ? 10 : 20;
  if (setjmp(again))
    return status + *seen; // BUG: use-after-free
  if (in[2] == 'p')
    status++;
  if (in[3] == 'j')
    longjmp(again, 1);
  return status;
}
