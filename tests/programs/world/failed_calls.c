// Each way in which a call can fail is covered, and repeats natively.
// flags: --max-fail 1 --sym-stdin 4
// lines: all
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

int main(void) {
  char bytes[4];
  ssize_t count = read(0, bytes, sizeof bytes);
  if (count < 0 && errno == EINTR)
    return 1;
  if (count < 0)
    return 2;
  if (count < 4)
    return 3;
  if (mkdir("folder", 0777))
    return 4;
  FILE *file = fopen("folder/file", "w+");
  if (!file)
    return 5;
  fputs("some text", file);
  if (fflush(file))
    return 6;
  rewind(file);
  if (fgetc(file) == EOF)
    return 7;
  if (fclose(file))
    return 8;
  fputs("first ", stdout);
  if (printf("%d\n", bytes[0]) < 0)
    return 9;
}
