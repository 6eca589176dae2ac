// Each kind of use of uninitialised bytes, behind its own command.
// flags: --check uninitialized
#include <klee/klee.h>
#include <stdlib.h>
#include <unistd.h>

static const char table[256] = {1};

int main(void) {
  char command;
  int local;
  klee_make_symbolic(&command, 1, "command");
  unsigned char *block = malloc(4);
  block[0] = 'x';
  if (command != 'b')
    local = 1;
  if (local > 3) // BUG: uninitialized
    return 1;
  if (command == 'a')
    return table[block[1]]; // BUG: uninitialized
  if (command == 's')
    write(1, block, 2); // BUG: uninitialized
  return write(1, block, 1);
}
