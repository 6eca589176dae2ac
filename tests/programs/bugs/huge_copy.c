// A length underflows, and the copy is as large as the address space.
// numbers: any
#include <klee/klee.h>
#include <string.h>

int main(void) {
  char packet[16] = {0}, body[16];
  unsigned char total;
  klee_make_symbolic(&total, 1, "total");
  if (total > sizeof packet)
    return 1;
  memcpy(body, packet + 4, (size_t)total - 4); // BUG: out-of-bounds
  return 0;
}
