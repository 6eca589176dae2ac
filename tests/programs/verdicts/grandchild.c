// A daemon forks twice, and its work begins after the first process has gone.
// flags: --sym-stdin 1
#include <stdio.h>
#include <unistd.h>

int main(void) {
  int table[4] = {0}, c = getchar();
  if (fork() || setsid() < 0 || fork())
    _exit(0);
  return table[c & 7]; // BUG: out-of-bounds
}
