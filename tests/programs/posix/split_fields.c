// strtok and strtoul over an argument, with an environment that is empty. No bug.
// flags: --sym-arg 3
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
  unsigned long sum = 0;
  for (char *field = strtok(argv[argc - 1], ","); field; field = strtok(NULL, ","))
    sum += strtoul(field, NULL, 16);
  printf("%lu\n", sum);
  fprintf(stderr, "done\n");
  return getenv("PATH") != NULL;
}
