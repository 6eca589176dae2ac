// One side has been through a variable's scope, and a register is read again only after a longjmp.
#include <anabranch.h>
#include <setjmp.h>

static jmp_buf again;

static int scoped(char choice) {
  int outer = 10, *volatile seen = &outer;
  if (choice == 's') {
    int inner = 20;
    seen = &inner;
  }
  return *seen; // BUG: use-after-free
}

int main(void) {
  char in[4];
  anabranch_symbolic(in);
  volatile int status = scoped(in[0]) + (in[1] == 'a' ? 10 : 20);
  if (setjmp(again))
    return status + 100;
  if (in[2] == 'p')
    status++;
  if (in[3] == 'j')
    longjmp(again, 1);
  return status;
}
