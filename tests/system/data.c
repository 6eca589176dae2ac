// The contents of regular files, under a seeded series of changes, and the descriptors that lead to them.
#include "show.h"
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/uio.h>

static unsigned char buffer[10000];

static long pick(long end) { return rand() % 3 ? rand() % end : rand() % end / 4096 * 4096; }

static void change_at_random(int fd) {
  long at = pick(40000), length = pick(sizeof buffer), hash = 0;
  switch (rand() % 7) {
  case 0: SHOW(pwrite(fd, memset(buffer, rand(), length), length, at)); break;
  case 1: SHOW(write(fd, memset(buffer, rand(), length), length)); break;
  case 2: SHOW(ftruncate(fd, at)); break;
  case 3: SHOW(lseek(fd, at - 4096, rand() % 6)); break;
  case 4: SHOW(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, at, length)); break;
  default:
    length = SHOW(rand() % 2 ? read(fd, buffer, length) : pread(fd, buffer, length, at));
    for (long i = 0; i < length; i++)
      hash = (hash * 31 + buffer[i]) % 1000003;
    SHOW(hash);
  }
  struct stat status;
  fstat(fd, &status);
  printf("%ld %ld\n", status.st_size, status.st_blocks);
}

int main(void) {
  int fd = SHOW(open("f", O_RDWR | O_CREAT, 04666));
  for (int i = 0; i < 600; i++)
    change_at_random(fd);
  SHOW(ftruncate(fd, 0));
  SHOW(pwrite(fd, "far", 3, 1L << 50));
  SHOW(lseek(fd, 0, SEEK_DATA));
  show_bytes(__LINE__, buffer, pread(fd, buffer, 9, (1L << 50) - 2));
  SHOW(pwrite(fd, "too far", 7, 0x7ffffffffffffffe));
  SHOW(ftruncate(fd, -1));
  STATUS("f");
  SHOW(ftruncate(fd, 2));
  SHOW(fallocate(fd, 0, 0, 9000));
  SHOW(fallocate(fd, 0, 0, 0));
  SHOW(futimens(fd, (struct timespec[]){{1, 2}, {-3, 4}}));
  SHOW(futimens(fd, (struct timespec[]){{1, 2}, {3, -4}}));
  STATUS("f");

  int copy = SHOW(dup(fd)), other = SHOW(open("/dev/fd/3", O_WRONLY | O_APPEND | O_CLOEXEC)), unread;
  SHOW(lseek(copy, 8990, SEEK_SET));
  SHOW(writev(other, (struct iovec[]){{"ab", 2}, {"", 0}, {"c", 1}}, 3));
  SHOW(ioctl(fd, FIONREAD, &unread) ? -1 : unread);
  show_bytes(__LINE__, buffer, readv(fd, (struct iovec[]){{buffer, 11}, {buffer + 11, 9}}, 2));
  SHOW(read(other, buffer, 1));
  SHOW(fcntl(other, F_GETFL));
  SHOW(fcntl(other, F_GETFD));
  SHOW(flock(fd, LOCK_SH));
  SHOW(flock(other, LOCK_EX | LOCK_NB));
  SHOW(flock(copy, LOCK_EX | LOCK_NB));
  SHOW(flock(other, LOCK_SH | LOCK_NB));
  struct flock lock = {.l_type = F_RDLCK};
  SHOW(fcntl(other, F_SETLK, &lock));
  SHOW(fcntl(fd, F_GETLK, &lock) ? -1 : lock.l_type);
  SHOW(close(fd) + close(copy) + flock(other, LOCK_EX | LOCK_NB));
  show_bytes(__LINE__, buffer, readlink("/proc/self/fd/5", (char *)buffer, 99));

  int handle = SHOW(open("f", O_PATH)), unnamed = SHOW(open(".", O_TMPFILE | O_RDWR, 0640));
  SHOW(read(handle, buffer, 1));
  SHOW(syscall(SYS_fchmod, handle, 0600));
  SHOW(fchmod(handle, 0600));
  SHOW(sendfile(unnamed, SHOW(open("f", O_RDONLY)), &(off_t){8999}, 100));
  SHOW(linkat(AT_FDCWD, "/proc/self/fd/4", AT_FDCWD, "named", AT_SYMLINK_FOLLOW));
  show_tree("named");
  SHOW(unlink("named"));
  SHOW(linkat(AT_FDCWD, "/proc/self/fd/4", AT_FDCWD, "named", AT_SYMLINK_FOLLOW));
  SHOW(write(memfd_create("m", 0), "abc", 3));

  char *map = mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE, unnamed, 0);
  show_bytes(__LINE__, map, 6);
  SHOW(mmap(map, 8192, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == map);
  show_bytes(__LINE__, map, 6);
  SHOW(mmap(0, 1, PROT_READ, MAP_PRIVATE, other, 0));

  signal(SIGXFSZ, SIG_IGN);
  SHOW(setrlimit(RLIMIT_FSIZE, &(struct rlimit){6, 6}));
  SHOW(write(unnamed, "12345", 5));
  SHOW(write(unnamed, "12345", 5));
  SHOW(ftruncate(unnamed, 7));
}
