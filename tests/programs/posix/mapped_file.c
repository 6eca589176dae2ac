// A file is mapped for reading, and one kind of file is patched in place.
// flags: --sym-files 1 8
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

int main(void) {
  struct stat status;
  int file = open("A", O_RDONLY);
  if (file < 0 || fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
    return 1;
  char *image = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
  char *copy = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  close(file);
  memcpy(copy + 4092, image, status.st_size);
  if (memcmp(copy + 4092, "\177ELF", 4) == 0 && image[100] == 0)
    image[4] = 2; // BUG: read-only-write
  return munmap(image, status.st_size) | munmap(copy, 8192);
}
