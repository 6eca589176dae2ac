// A large heap: build a table of SIZE blocks, and then fork into 4,096 paths that each change a few of them.
#include <klee/klee.h>
#include <stdlib.h>

#ifndef SIZE
#define SIZE 100000
#endif

struct account { unsigned balance, changes; };

int main(void) {
  struct account **accounts = malloc(SIZE * sizeof *accounts);
  for (unsigned i = 0; i < SIZE; i++) {
    accounts[i] = malloc(sizeof **accounts);
    *accounts[i] = (struct account){i, 0};
  }
  unsigned char orders[12];
  klee_make_symbolic(orders, sizeof orders, "orders");
  unsigned state = 1, sum = 0;
  for (unsigned i = 0; i < sizeof orders; i++) {
    if (orders[i] < 128)
      continue;
    for (unsigned visit = 0; visit < 8; visit++) {
      state = state * 1664525u + 1013904223u + i;
      struct account *account = accounts[(state >> 8) % SIZE];
      account->changes++;
      sum += account->balance;
    }
  }
  return sum % 251;
}
