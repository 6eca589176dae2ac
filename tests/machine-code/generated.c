// Writes a function that compares its argument with a number, and calls it before and after changing the number.
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int main(void) {
  unsigned char *page = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), in[2];
  memcpy(page, "\x31\xc0\x83\xff\x21\x0f\x94\xc0\xc3", 9);
  int (*is_it)(int) = (int (*)(int))page;
  if (read(0, in, 2) != 2 || !is_it(in[0]))
    return 1;
  page[4] = 0x42;
  if (is_it(in[1]))
    abort();
}
