// splice, copy_file_range and statx work.
// flags: --sym-stdin 3
#define _GNU_SOURCE
#include <assert.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void) {
  int first = open("first", O_CREAT | O_RDWR, 0600), second = open("second", O_CREAT | O_RDWR, 0600);
  unsigned long status[32];
  char copied[2];
  assert(splice(0, 0, first, 0, 10, 0) == 3);
  assert(copy_file_range(first, &(off_t){1}, second, 0, 10, 0) == 2);
  assert(syscall(SYS_statx, AT_FDCWD, "second", 0, 0x7ff, status) == 0 && status[5] == 2);
  assert(pread(second, copied, 2, 0) == 2);
  return 10 / (copied[1] - 'z'); // BUG: division-by-zero
}
