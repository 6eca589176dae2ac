// Two files are compared, and the verdict goes through a third. No bug.
// flags: --sym-files 2 3
#include <assert.h>
#include <errno.h>
#include <stdio.h>

int main(void) {
  FILE *a = fopen("A", "r"), *b = fopen("B", "r"), *log = fopen("log", "w+");
  assert(!fopen("C", "r") && errno == ENOENT);
  int same = 0, byte;
  while ((byte = getc(a)) != EOF && byte == getc(b))
    same++;
  fprintf(log, "%d alike\n", same);
  rewind(log);
  char line[16];
  fputs(fgets(line, sizeof line, log), stdout);
  return fclose(a) | fclose(b) | fclose(log) | remove("log");
}
