// The getopt family on generated command lines.
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#define ANY(array) array[rand() % (sizeof array / sizeof *array)]

int main(void) {
  static char *const words[] = {"-a",  "-ab",     "-b",      "-bvalue", "-c",        "-cvalue", "-z",     "-az", "-",
                                "--",  "one",     "two",     "",        "--all",     "--al",    "--a",    "-:",  "-al",
                                "--b", "--bytes", "--col=1", "--col",   "--all=yes", "--none",  "-bytes", "-\xe9", "--="};
  static const char *const letters[] = {"ab:c::", "+ab:c::", "-ab:c::", ":ab:", "+:ab:"};
  static int flag;
  static const struct option names[] = {{"all", no_argument, 0, 'a'},         {"almost", no_argument, &flag, 5},
                                        {"bytes", required_argument, 0, 'b'}, {"color", optional_argument, 0, 'c'},
                                        {"colour", optional_argument, 0, 'c'}, {0}};
  opterr = 0;
  for (int round = 0; round < 10000; round++) {
    char *argv[8] = {"program"};
    int argc = 1 + rand() % 7, variant = rand() % 3, option;
    const char *known = ANY(letters);
    printf("%d %s:", variant, known);
    for (int i = 1; i < argc; i++)
      printf(" '%s'", argv[i] = ANY(words));
    optind = 0;
    do {
      int index = -1;
      option = variant == 0   ? getopt(argc, argv, known)
               : variant == 1 ? getopt_long(argc, argv, known, names, &index)
                              : getopt_long_only(argc, argv, known, names, &index);
      printf(" (%d %d %d %s %d %d)", option, optind, optopt, optarg, index, flag);
    } while (option != -1);
    for (int i = 1; i < argc; i++)
      printf(" '%s'", argv[i]);
    putchar('\n');
  }
}
