// The results of failed searches are used.
#include <klee/klee.h>
#include <stddef.h>
#include <string.h>

struct entry { long key[6]; int value; };

static struct entry *find(char key) {
  static struct entry only = {{'k'}, 4};
  return key == only.key[0] ? &only : NULL;
}

int main(void) {
  char pair[4] = {0};
  klee_make_symbolic(pair, 3, "pair");
  *strchr(pair, '=') = 0; // BUG: null-dereference
  return find(pair[0])->value; // BUG: null-dereference
}
