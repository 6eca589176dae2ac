// Each page of a mapping has its own protection, and can be unmapped by itself.
// flags: --sym-stdin 1
#include <assert.h>
#include <stdio.h>
#include <sys/mman.h>

int main(void) {
  char *pages = mmap(0, 3 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  pages[0] = pages[4096] = 1;
  mprotect(pages + 4096, 4096, PROT_READ);
  madvise(pages, 4096, MADV_DONTNEED);
  assert(pages[0] == 0 && pages[4096] == 1);
  pages[8192] = 2;
  if (getchar() == 'w')
    pages[4096] = 3; // BUG: read-only-write
}
