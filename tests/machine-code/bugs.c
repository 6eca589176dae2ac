// The first byte of stdin picks a fault, and the second decides whether it happens.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile int sink;

__attribute__((noinline)) static void fill(volatile char *bytes, int count) {
  while (count--)
    bytes[count] = 'x';
}

__attribute__((noinline)) static void overrun(int count) {
  char bytes[16];
  fill(bytes, count);
}

int main(void) {
  unsigned char in[2];
  if (read(0, in, 2) != 2)
    return 9;
  char *volatile block = malloc(5);
  strcpy(block, "abcd");
  switch (in[0]) {
  case 'a': if (in[1] == 1) abort(); break;
  case 'b': sink = 100 / (in[1] - 2); break;
  case 'c': sink = block[in[1] == 3 ? 5 : 4]; break;
  case 'd': if (in[1] == 4) free(block), sink = *block; break;
  case 'e': if (in[1] == 5) *(volatile int *)(size_t)sink = 1; break;
  case 'f': if (in[1] == 6) overrun(48); break;
  case 'g': return strlen(block) + (strchr(block, in[1]) != NULL);
  }
  return 0;
}
