// Strings, characters and floats from the input are printed. No bug.
// flags: --sym-arg 2 --sym-stdin 1 --tests all
#include <ctype.h>
#include <stdio.h>

int main(int argc, char **argv) {
  int byte = getchar();
  printf("[%-4s|%3.1s|%c|%02x|%*d]\n", argv[1], argv[argc - 1], byte, byte, 5, byte - 100);
  putchar(toupper(byte));
  if (byte > 250)
    printf("%.1f %g\n", byte / 2.0, byte * 1e10);
  return fwrite(argv[1], 1, 1, stdout) != 1;
}
