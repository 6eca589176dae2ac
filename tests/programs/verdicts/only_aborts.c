// Every path of this task is ruled out.
// incomplete: vacuous
extern void abort(void), reach_error(void);
extern int __VERIFIER_nondet_int(void);

void assume_abort_if_not(int condition) {
  if (!condition)
    abort();
}

int main(void) {
  int x = __VERIFIER_nondet_int();
  assume_abort_if_not(x > 0);
  assume_abort_if_not(x < 0);
  reach_error();
}
