// Stands in for the engine, through the linker's --wrap: -42 is symbolic, and a logged number has 100 characters.
#include <stdint.h>
#include <stdio.h>

int __wrap___anabranch_unbuffered(void) { return 1; }

int __wrap___anabranch_is_symbolic(uintptr_t value) {
  return value == -42 || value == 0xd6 || value == 0xc045000000000000;
}

int __wrap___anabranch_print_number(int fd, int conversion, unsigned flags, int width, int precision, uint64_t bits) {
  if (width == 3)
    return -1;
  dprintf(fd, "<%d %c %u %d %d %lx>", fd, conversion, flags, width, precision, bits);
  return 100;
}

int main(void) {
  char text[8];
  int before;
  printf("a %d b %d c\n", -42, 7);
  printf("%#08hhx %*.3lu %+ i\n", -42, -5, -42L, -42);
  printf("%.2f %.1Lf %a %c\n", -42.0, -42.0L, -42.0, '*');
  snprintf(text, sizeof text, "%d", -42);
  printf("%s %3d\n", text, -42);
  int length = printf("%d!\n", -42);
  printf("%d%n!\n", -42, &before);
  printf("%d %d\n", before, length);
}
