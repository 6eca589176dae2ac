// getopt_long, with abbreviations and attached values.
// flags: --sym-arg 6
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  static const struct option options[] = {{"jobs", required_argument, 0, 'j'}, {"quiet", no_argument, 0, 'q'}, {0}};
  opterr = 0;
  int option = getopt_long(argc, argv, "", options, NULL);
  if (option == 'j')
    printf("%d each\n", 60 / (optarg[0] - '0')); // BUG: division-by-zero
  return option == 'q';
}
