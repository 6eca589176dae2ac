// Prints all that a test gives it. The first argument chooses something to try instead.
#include <anabranch.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

extern char **environ;

static void print_file(FILE *file) {
  for (int byte; file && (byte = getc(file)) != EOF;)
    putchar(byte);
}

int main(int argc, char **argv) {
  const char *action = argc > 1 ? argv[1] : "";
  if (!strcmp(action, "create"))
    return creat(argv[2], 0600) >= 0;
  if (!strcmp(action, "pid"))
    return getpid();
  if (!strcmp(action, "signal"))
    raise(SIGTERM);
  if (!strcmp(action, "overflow"))
    return (argc + INT_MAX) & 1;
  if (!strcmp(action, "overlap"))
    return !memcpy(argv[1], argv[1] + 1, argc);
  while (!strcmp(action, "hang"))
    pause();

  printf("%d", anabranch_range(1, 9, "digit"));
  for (int i = 0; i < argc; i++)
    printf("[%s]", argv[i]);
  for (char **variable = environ; *variable; variable++)
    printf("{%s}", *variable);
  print_file(stdin);
  print_file(fopen("A", "r"));
  // Nothing is flushed, so only an unbuffered stdout shows the above.
  _exit(lseek(0, 0, SEEK_SET) < 0 ? 7 : 8);
}
