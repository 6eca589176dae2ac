// A call of an error function is the bug, also if the task defines it to do nothing, or to abort.
#include <stdlib.h>
void reach_error(void) {}
static void __VERIFIER_error(void) { abort(); }
long __VERIFIER_nondet_long(void);
double __VERIFIER_nondet_double(void);
void __VERIFIER_assume(int);

int main(void) {
  long n = __VERIFIER_nondet_long();
  __VERIFIER_assume(n > 0);
  if (n < 0)
    reach_error();
  if (n == 1L << 40)
    reach_error(); // BUG: assertion
  if (n == 2 && __VERIFIER_nondet_double() > 1e300)
    __VERIFIER_error(); // BUG: assertion
  if (n == 3)
    abort();
}
