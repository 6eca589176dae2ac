// Duplicated descriptors share an offset, and a file is appended to, renamed and truncated.
// flags: --sym-files 1 4
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

int main(void) {
  unsigned char a, b;
  struct stat status;
  int file = open("A", O_RDWR | O_APPEND), twin = dup(file);
  assert(read(file, &a, 1) == 1 && read(twin, &b, 1) == 1 && write(file, &a, 1) == 1);
  assert(rename("A", "B") == 0 && access("A", F_OK) < 0 && errno == ENOENT);
  assert(open("B", O_CREAT | O_EXCL | O_WRONLY, 0600) < 0 && errno == EEXIST);
  assert(ftruncate(file, b % 8) == 0 && stat("B", &status) == 0 && status.st_size == b % 8);
  if (pread(twin, &b, 1, 4) == 1)
    assert(b != 'z'); // BUG: assertion
  return close(file) + (close(file) < 0 && errno == EBADF);
}
