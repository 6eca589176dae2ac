// Prints what calls give, so that a run in the engine can be compared with one on Linux.
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static inline long show(int line, long result) {
  if (result == -1)
    printf("%d: error %d\n", line, errno);
  else
    printf("%d: %ld\n", line, result);
  return result;
}

#define SHOW(call) show(__LINE__, (long)(call))

static inline void show_status(int line, const char *path) {
  struct stat s;
  if (show(line, lstat(path, &s)))
    return;
  printf("%d: %s dev %lu ino %lu mode %o links %lu", line, path, s.st_dev, s.st_ino, s.st_mode, s.st_nlink);
  printf(" of %u:%u rdev %lu size %ld blocks %ld of %ld", s.st_uid, s.st_gid, s.st_rdev, s.st_size, s.st_blocks, s.st_blksize);
  printf(" at %ld.%ld %ld.%ld", s.st_atime, s.st_atim.tv_nsec, s.st_mtime, s.st_mtim.tv_nsec);
  printf(" %ld.%ld\n", s.st_ctime, s.st_ctim.tv_nsec);
}

#define STATUS(path) show_status(__LINE__, path)

static inline void show_bytes(int line, const void *bytes, long length) {
  printf("%d:", line);
  for (long i = 0; i < length; i++)
    printf(" %02x", ((const unsigned char *)bytes)[i]);
  printf(" (%ld)\n", length < 0 ? -errno : length);
}

// Everything at and under a path, by name: the order of a listing differs between versions of Linux.
static inline void show_tree(const char *path) {
  STATUS(path);
  char text[256];
  long length = readlink(path, text, sizeof text);
  struct dirent **entries;
  int count = length < 0 ? scandir(path, &entries, 0, alphasort) : 0;
  struct stat status;
  if (!lstat(path, &status) && S_ISREG(status.st_mode)) {
    int fd = open(path, O_RDONLY);
    length = read(fd, text, sizeof text);
    close(fd);
  }
  if (length > 0)
    show_bytes(__LINE__, text, length);
  for (int i = 0; i < count; i++) {
    if (!strcmp(entries[i]->d_name, ".") || !strcmp(entries[i]->d_name, ".."))
      continue;
    printf("entry %lu of type %d\n", entries[i]->d_ino, entries[i]->d_type);
    snprintf(text, sizeof text, "%s/%s", path[1] || *path != '/' ? path : "", entries[i]->d_name);
    show_tree(text);
  }
}
