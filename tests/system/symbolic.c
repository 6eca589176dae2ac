// Symbolic modes, sizes, positions, owners, times and sleeps. Each call forks only over whether it fails.
#include "show.h"
#include <anabranch.h>

int main(void) {
  struct { long size, position, seconds, sleep; unsigned mode, mask, owner; } in;
  anabranch_symbolic(in);
  umask(in.mask);
  int fd = open("f", O_RDWR | O_CREAT, in.mode);
  struct stat status;
  if (ftruncate(fd, in.size) || lseek(fd, in.position, SEEK_SET) == -1 || fchown(fd, in.owner, -1))
    return 1;
  if (futimens(fd, (struct timespec[]){{in.seconds, 0}, {in.seconds, 5}}) || nanosleep(&(struct timespec){in.sleep}, 0))
    return 2;
  fstat(fd, &status);
  if ((status.st_size == 1L << 40) & (status.st_mode == 0100641) & (status.st_mtime == 77) & (time(0) == 2000000000))
    return puts("all at once"), 3;
  return 0;
}
