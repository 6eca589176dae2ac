// The system calls of a replay whose answers would depend on the host. All others go to Linux as they are.
#define _GNU_SOURCE
#include "world.h"
#include "harness/linux.h"
#include <errno.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/uio.h>

#define MEMORY (4UL << 30)
enum { USER = 1000, CAPACITY = 1 << 16, PAGE = 4096, RANDOM = 0x108, URANDOM = 0x109 };
enum volume { ROOT = 1, DEVICES, NAMELESS, RUN };

// How many bytes the source of randomness has given. It is null outside a replay.
static uint64_t *random_bytes;
static struct stat root, run, streams[3];
static int niceness;

void *__anabranch_shared(unsigned long size) {
  return (void *)LINUX(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

void __anabranch_start_world(void) {
  random_bytes = __anabranch_shared(sizeof *random_bytes);
  LINUX(stat, "/", &root);
  LINUX(stat, "/run", &run);
  for (int fd = 0; fd < 3; fd++)
    LINUX(fstat, fd, &streams[fd]);
  __anabranch_start_clock();
}

// SplitMix64 of a counter.
static void randomize(unsigned char *out, uint64_t length) {
  for (uint64_t index = __sync_fetch_and_add(random_bytes, length); length--; index++) {
    uint64_t bits = (index / 8 + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    *out++ = (bits ^ bits >> 31) >> 8 * (index % 8);
  }
}

static void after_read(long fd, const struct iovec *part, size_t length) {
  struct stat status;
  if (LINUX(fstat, fd, &status) || (status.st_rdev != RANDOM && status.st_rdev != URANDOM))
    return;
  for (size_t taken; length; length -= taken, part++)
    randomize(part->iov_base, taken = part->iov_len < length ? part->iov_len : length);
}

static int is_same(const struct stat *a, const struct stat *b) { return a->st_dev == b->st_dev && a->st_ino == b->st_ino; }

static enum volume volume_of(const struct stat *status) {
  if (status->st_dev == root.st_dev)
    return ROOT;
  if (S_ISCHR(status->st_mode))
    return DEVICES;
  return S_ISFIFO(status->st_mode) || S_ISSOCK(status->st_mode) || !status->st_nlink ? NAMELESS : RUN;
}

static void after_stat(struct stat *status) {
  // In the order of their inode numbers, which start at 3. That of /run comes next.
  static const dev_t devices[] = {0x103, 0x105, 0x107, RANDOM, URANDOM, 0x500};
  enum volume volume = volume_of(status);
  ino_t number = is_same(status, &run) ? 9 : status->st_ino;
  for (int i = 0; i < 6; i++)
    if (volume == DEVICES && status->st_rdev == devices[i])
      number = 3 + i;
  for (int fd = 0; fd < 3; fd++)
    if (is_same(status, &streams[fd]))
      number = 1 + fd;
  status->st_dev = volume;
  status->st_ino = number;
  status->st_uid = status->st_gid = USER;
  status->st_blksize = PAGE;
  struct timespec *stamps[] = {&status->st_atim, &status->st_mtim, &status->st_ctim};
  for (int i = 0; i < 3; i++)
    if (volume == DEVICES || volume == RUN)
      *stamps[i] = (struct timespec){EPOCH, 0};
    else
      __anabranch_restamp(stamps[i]);
}

static void after_statfs(long stat_call, long file, struct statfs *status) {
  enum { TMPFS = 0x01021994, PIPEFS = 0x50495045, VALID = 0x20, READ_ONLY = 1 };
  struct stat of_file;
  linux_call(stat_call, file, (long)&of_file, 0, 0, 0, 0);
  enum volume volume = volume_of(&of_file);
  if (volume != ROOT) {
    status->f_type = volume == NAMELESS ? PIPEFS : TMPFS;
    status->f_blocks = status->f_bfree = status->f_bavail = 0;
    status->f_flags &= VALID | READ_ONLY;
  }
  status->f_files = status->f_ffree = volume == ROOT ? CAPACITY : 0;
  status->f_fsid = (fsid_t){{volume, 0}};
}

static void after_uname(char (*fields)[65]) {
  static const char names[][16] = {"Linux", "anabranch", "6.1.0", "#1", "x86_64", "(none)"};
  for (int field = 0; field < 6; field++)
    for (int i = 0; i < 65; i++)
      fields[field][i] = i < 16 ? names[field][i] : 0;
}

static void after_sysinfo(uint64_t *fields) {
  const uint64_t values[] = {__anabranch_elapsed() / SECOND + 1, 0, 0, 0, MEMORY, MEMORY, 0, 0, 0, 0, 2, 0, 0, 1};
  for (int i = 0; i < 14; i++)
    fields[i] = values[i];
}

// They come in threes: on a path, on a link itself, and on a descriptor. No file system has any.
static long extended_attributes(long number, long file) {
  long index = number - SYS_setxattr, result = linux_call(SYS_listxattr + index % 3, file, 0, 0, 0, 0, 0);
  return result < 0 ? result : number - index % 3 == SYS_listxattr ? 0 : -EOPNOTSUPP;
}

// statx with the fields that stat has, as 32 words.
static long extended_status(long folder, long path, long flags, uint64_t *words) {
  struct stat it;
  long result = LINUX(newfstatat, folder, path, &it, flags);
  if (result < 0 || !words)
    return result < 0 ? result : -EFAULT;
  after_stat(&it);
  const uint64_t values[] = {0x7ff | (uint64_t)PAGE << 32, 0, it.st_nlink | (uint64_t)USER << 32,
                             USER | (uint64_t)it.st_mode << 32, it.st_ino, it.st_size, it.st_blocks, 0,
                             it.st_atim.tv_sec, it.st_atim.tv_nsec, 0, 0,
                             it.st_ctim.tv_sec, it.st_ctim.tv_nsec, it.st_mtim.tv_sec, it.st_mtim.tv_nsec,
                             it.st_rdev >> 8 | (it.st_rdev & 255) << 32, it.st_dev << 32};
  for (int i = 0; i < 32; i++)
    words[i] = i < 18 ? values[i] : 0;
  return 0;
}

// Whether the call was answered without Linux.
static int answer(long number, const long arguments[6], long *result) {
  long a = arguments[0], b = arguments[1], c = arguments[2];
  switch (number) {
  case SYS_statx:
    return *result = extended_status(a, b, c, (void *)arguments[4]), 1;
  case SYS_setxattr ... SYS_fremovexattr:
    return *result = extended_attributes(number, a), 1;
  case SYS_getgroups:
    return *result = (int)a < 0 ? -EINVAL : 0, 1;
  case SYS_socket:
    return *result = -EAFNOSUPPORT, (int)a != AF_UNIX && (int)a != AF_INET && (int)a != AF_INET6;
  case SYS_getpriority:
    return *result = (unsigned)a < 3 ? 20 - niceness : -EINVAL, 1;
  case SYS_setpriority:
    *result = (unsigned)a >= 3 ? -EINVAL : (int)c < niceness ? -EACCES : 0;
    if (!*result)
      niceness = (int)c < 19 ? (int)c : 19;
    return 1;
  case SYS_sched_getaffinity:
    *result = (unsigned)b < 8 || b % 8 ? -EINVAL : c ? 8 : -EFAULT;
    if (*result > 0)
      *(uint64_t *)c = 1;
    return 1;
  case SYS_sched_setaffinity:
    return *result = !c ? -EFAULT : *(char *)c & 1 ? 0 : -EINVAL, 1;
  }
  return 0;
}

long __anabranch_world_call(long number, const long arguments[6]) {
  long a = arguments[0], b = arguments[1], c = arguments[2], result;
  if (random_bytes && (answer(number, arguments, &result) || __anabranch_clock_call(number, arguments, &result)))
    return result;
  result = linux_call(number, a, b, c, arguments[3], arguments[4], arguments[5]);
  switch (random_bytes && result >= 0 ? number : -1) {
  case SYS_read:
  case SYS_pread64:
    after_read(a, &(struct iovec){(void *)b, c}, result);
    break;
  case SYS_readv:
  case SYS_preadv:
    after_read(a, (const struct iovec *)b, result);
    break;
  case SYS_getrandom:
    randomize((unsigned char *)a, result);
    break;
  case SYS_stat:
  case SYS_lstat:
  case SYS_fstat:
  case SYS_newfstatat:
    after_stat((struct stat *)(number == SYS_newfstatat ? c : b));
    break;
  case SYS_statfs:
  case SYS_fstatfs:
    after_statfs(number == SYS_statfs ? SYS_stat : SYS_fstat, a, (struct statfs *)b);
    break;
  case SYS_uname:
    after_uname((void *)a);
    break;
  case SYS_sysinfo:
    after_sysinfo((uint64_t *)a);
  }
  return result;
}
