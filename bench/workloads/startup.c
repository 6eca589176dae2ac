// Start-up: a small program that uses the C library and has one bug, a division by zero.
// Each value of SALT makes a program that no cache has seen.
#include <klee/klee.h>
#include <stdio.h>

#ifndef SALT
#define SALT 1
#endif

int main(void) {
  unsigned char guests;
  klee_make_symbolic(&guests, sizeof guests, "guests");
  printf("sharing %llu\n", (unsigned long long)SALT);
  return 240 / guests > 8;
}
