// A pointer outlives the block of its variable.
#include <klee/klee.h>

int main(void) {
  int outer = 1, *chosen = &outer, key;
  klee_make_symbolic(&key, sizeof key, "key");
  if (key == -77) {
    int inner = 2;
    chosen = &inner;
  }
  return *chosen; // BUG: use-after-free
}
