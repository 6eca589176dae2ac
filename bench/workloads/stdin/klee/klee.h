// For a native build of a workload, whose input is on stdin.
#include <stdlib.h>
#include <unistd.h>

#define klee_make_symbolic(address, size, name) (read(0, address, size) == (ssize_t)(size) ? (void)0 : exit(0))
