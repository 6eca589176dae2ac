// stdout has a buffer once it leads to a file.
#include <assert.h>
#include <stdio.h>
#include <sys/stat.h>

int main(void) {
  struct stat status;
  freopen("log", "w", stdout);
  printf("%2000d\n", 1);
  assert(stat("log", &status) == 0 && status.st_size == 0);
  fflush(stdout);
  assert(stat("log", &status) == 0 && status.st_size == 2001);
}
