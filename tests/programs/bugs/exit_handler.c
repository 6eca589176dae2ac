// A handler that runs at exit uses what main has freed.
#include <klee/klee.h>
#include <stdlib.h>

static int *counter;

__attribute__((constructor)) static void start(void) { counter = calloc(1, sizeof *counter); }

static void finish(void) {
  ++*counter; // BUG: use-after-free
}

int main(void) {
  char tidy;
  klee_make_symbolic(&tidy, 1, "tidy");
  atexit(finish);
  if (tidy == 't')
    free(counter);
  exit(3);
}
