// A task that only declares its functions, and is safe.
// paths: 2
void reach_error(void);
void __VERIFIER_assume(int);
char __VERIFIER_nondet_char(void);
unsigned __VERIFIER_nondet_uint(void);

int main(void) {
  unsigned n = __VERIFIER_nondet_uint();
  __VERIFIER_assume(n % 2 == 0);
  if (n * n % 4 != 0)
    reach_error();
  if (__VERIFIER_nondet_char() < 0)
    return 1;
}
