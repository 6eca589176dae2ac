// A file that is open only for reading cannot be made writable through a shared mapping.
// flags: --sym-files 1 2
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

int main(void) {
  char *file = mmap(0, 8192, PROT_READ, MAP_SHARED, open("A", O_RDONLY), 0);
  assert(mprotect(file, 4096, PROT_READ | PROT_WRITE) == -1 && errno == EACCES);
  assert(file[4095] == 0);
  if (file[1] == 'x')
    return file[4096]; // BUG: out-of-bounds
}
