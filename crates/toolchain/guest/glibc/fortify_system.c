// The checked functions that lead to system calls, and the checked longjmp.
#include "fortify.h"
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <setjmp.h>
#include <stdlib.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <unistd.h>

CHECKED(ssize_t, read, (int fd, void *to, size_t size), size <= room, (fd, to, size))
CHECKED(ssize_t, pread, (int fd, void *to, size_t size, off_t at), size <= room, (fd, to, size, at))
weak_alias(__pread_chk, __pread64_chk);
CHECKED(ssize_t, readlink, (const char *path, char *to, size_t size), size <= room, (path, to, size))
CHECKED(ssize_t, readlinkat, (int fd, const char *path, char *to, size_t size), size <= room, (fd, path, to, size))
CHECKED(char *, getcwd, (char *to, size_t size), size <= room, (to, size))
CHECKED(char *, realpath, (const char *path, char *to), PATH_MAX <= room, (path, to))
CHECKED(size_t, confstr, (int name, char *to, size_t size), size <= room, (name, to, size))
CHECKED(int, getgroups, (int count, gid_t *to), count < 0 || count <= room / sizeof *to, (count, to))
CHECKED(int, gethostname, (char *to, size_t size), size <= room, (to, size))
CHECKED(int, getdomainname, (char *to, size_t size), size <= room, (to, size))
CHECKED(int, getlogin_r, (char *to, size_t size), size <= room, (to, size))
CHECKED(int, ttyname_r, (int fd, char *to, size_t size), size <= room, (fd, to, size))
CHECKED(int, ptsname_r, (int fd, char *to, size_t size), size <= room, (fd, to, size))
CHECKED(int, poll, (struct pollfd *fds, nfds_t count, int time), count <= room / sizeof *fds, (fds, count, time))
CHECKED(int, ppoll, (struct pollfd *fds, nfds_t count, const struct timespec *time, const sigset_t *mask),
        count <= room / sizeof *fds, (fds, count, time, mask))

REPLACEABLE ssize_t __recvfrom_chk(int fd, void *to, size_t size, size_t room, int flags, struct sockaddr *sender,
                                   socklen_t *sender_size) {
  REQUIRE(size <= room);
  return recvfrom(fd, to, size, flags, sender, sender_size);
}

REPLACEABLE ssize_t __recv_chk(int fd, void *to, size_t size, size_t room, int flags) {
  return __recvfrom_chk(fd, to, size, room, flags, 0, 0);
}

// The word of an `fd_set` that holds `fd`.
REPLACEABLE long __fdelt_chk(long fd) {
  REQUIRE(fd >= 0 && fd < FD_SETSIZE);
  return fd / (CHAR_BIT * sizeof(long));
}
weak_alias(__fdelt_chk, __fdelt_warn);

// A call without a mode, which must not create a file.
REPLACEABLE int __openat_2(int folder, const char *path, int flags) {
  REQUIRE(!(flags & O_CREAT) && (flags & O_TMPFILE) != O_TMPFILE);
  return openat(folder, path, flags);
}
weak_alias(__openat_2, __openat64_2);

REPLACEABLE int __open_2(const char *path, int flags) { return __openat_2(AT_FDCWD, path, flags); }
weak_alias(__open_2, __open64_2);

REPLACEABLE _Noreturn void __longjmp_chk(jmp_buf place, int value) { longjmp(place, value); }
