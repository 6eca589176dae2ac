// Inline assembly with registers, memory, flags and labels, and a function that is written in it.
#include <anabranch.h>
#include <assert.h>

__asm__(".text\n.globl triple\ntriple: lea (%rdi,%rdi,2), %eax\nret");
int triple(int);

int main(void) {
  unsigned x = anabranch_unsigned("x"), y = 1;
  _Bool carry;
  switch (anabranch_range(0, 3, "which")) {
  case 0:
    __asm__("bswap %0; xadd %0, %1" : "+r"(x), "+m"(y));
    assert(y != 0x01020305); // BUG: assertion
    break;
  case 1:
    __asm__("add $5, %0" : "+r"(x), "=@ccc"(carry));
    assert(carry == (x < 5));
    break;
  case 2:
    __asm__ goto("dec %0; jz %l[last]" : "+r"(x) : : "cc" : last);
    assert(x != 0);
    break;
  last:
    assert(x != 0); // BUG: assertion
    break;
  case 3:
    assert(triple(x) != 33); // BUG: assertion
  }
}
