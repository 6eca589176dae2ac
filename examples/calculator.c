// A calculator for the command line. It needs no harness: its argument is made symbolic.
//
//     ./x run examples/calculator.c --sym-arg 3
//
// flags: --sym-arg 3
#include <stdio.h>
#include <stdlib.h>

static const char *next;

static long sum(void);

static void reject(void) {
  fprintf(stderr, "syntax error\n");
  exit(2);
}

static long atom(void) {
  if (*next == '(') {
    next++;
    long value = sum();
    if (*next++ != ')')
      reject();
    return value;
  }
  if (*next < '0' || *next > '9')
    reject();
  long value = 0;
  while (*next >= '0' && *next <= '9')
    value = value * 10 + (*next++ - '0');
  return value;
}

static long product(void) {
  long value = atom();
  while (*next == '*' || *next == '/' || *next == '%') {
    char operator = *next++;
    long right = atom();
    if (operator == '/' && right == 0)
      reject();
    if (operator == '*')
      value *= right;
    else if (operator == '/')
      value /= right;
    else
      value %= right; // BUG: division-by-zero
  }
  return value;
}

static long sum(void) {
  long value = product();
  while (*next == '+' || *next == '-')
    value = *next++ == '+' ? value + product() : value - product();
  return value;
}

int main(int argc, char **argv) {
  if (argc != 2)
    reject();
  next = argv[1];
  long value = sum();
  if (*next)
    reject();
  printf("%ld\n", value);
  return 0;
}
