// The preamble of today's tasks: abort() assumes, and reach_error() fails an assertion.
extern void abort(void);
extern void __assert_fail(const char *, const char *, unsigned, const char *);
void reach_error() { __assert_fail("0", "svcomp_task.c", 4, "reach_error"); } // BUG: assertion
void assume_abort_if_not(int condition) {
  if (!condition)
    abort();
}
void __VERIFIER_assert(int condition) {
  if (!condition) {
  ERROR: { reach_error(); abort(); }
  }
}
extern unsigned short __VERIFIER_nondet_ushort(void);
extern _Bool __VERIFIER_nondet_bool(void);

int main(void) {
  unsigned short n = __VERIFIER_nondet_ushort();
  assume_abort_if_not(n < 10);
  int sum = 0;
  for (int i = 0; i < n; i++)
    sum += i;
  __VERIFIER_assert(sum != 21 || __VERIFIER_nondet_bool());
}
