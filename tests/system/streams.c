// Pipes, FIFOs, devices and sockets, and waiting for them.
#include "show.h"
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/un.h>

static char buffer[70000];

static int events(int fd) {
  struct pollfd entry = {fd, POLLIN | POLLOUT};
  return poll(&entry, 1, 0) < 0 ? -1 : entry.revents;
}

static void try_everything(int fd) {
  SHOW(events(fd));
  SHOW(lseek(fd, 5, SEEK_SET));
  SHOW(pread(fd, buffer, 3, 0));
  SHOW(write(fd, "abc", 3));
  SHOW(read(fd, buffer, 2));
  SHOW(ftruncate(fd, 0));
  SHOW(fsync(fd));
  SHOW(posix_fadvise(fd, 0, 0, POSIX_FADV_SEQUENTIAL));
  SHOW(ioctl(fd, TIOCGWINSZ, buffer));
  SHOW(fcntl(fd, F_GETFL));
  SHOW(getpeername(fd, (void *)buffer, &(socklen_t){99}));
}

int main(void) {
  signal(SIGPIPE, SIG_IGN);
  int ends[2];
  SHOW(pipe2(ends, O_NONBLOCK));
  try_everything(ends[0]);
  try_everything(ends[1]);
  try_everything(ends[0]);
  SHOW(read(ends[0], buffer, 9));
  SHOW(write(ends[1], buffer, sizeof buffer));
  SHOW(write(ends[1], buffer, 1));
  SHOW(events(ends[1]));
  SHOW(read(ends[0], buffer, sizeof buffer));

  fd_set reading = {0}, writing = {0};
  FD_SET(ends[0], &reading);
  FD_SET(ends[1], &writing);
  SHOW(select(9, &reading, &writing, 0, 0));
  SHOW(FD_ISSET(ends[0], &reading) + 2 * FD_ISSET(ends[1], &writing));
  FD_SET(ends[0], &reading);
  SHOW(select(9, &reading, 0, 0, &(struct timeval){300, 5}));
  SHOW(poll(&(struct pollfd){ends[0], POLLIN}, 1, 123456));
  SHOW(time(0));
  FD_SET(8, &reading);
  SHOW(select(9, &reading, 0, 0, 0));
  SHOW(events(8));
  SHOW(events(-1));
  close(ends[0]);
  try_everything(ends[1]);

  SHOW(mkfifo("p", 0666));
  SHOW(open("p", O_WRONLY | O_NONBLOCK));
  int reader = SHOW(open("p", O_RDONLY | O_NONBLOCK));
  try_everything(reader);
  int writer = SHOW(open("p", O_WRONLY));
  try_everything(writer);
  close(writer);
  try_everything(reader);
  close(reader);
  try_everything(SHOW(open("p", O_RDWR)));

  const char *devices[] = {"/dev/null", "/dev/zero", "/dev/full"};
  for (int i = 0; i < 3; i++)
    try_everything(open(devices[i], O_RDWR | O_TRUNC));
  try_everything(open(".", O_RDONLY));
  SHOW(write(open("/dev/stdout", O_WRONLY | O_TRUNC), "again\n", 6));
  SHOW(read(open("/dev/stdin", O_RDONLY), buffer, 1));

  int local = SHOW(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  try_everything(local);
  SHOW(connect(local, (void *)&(struct sockaddr_un){AF_UNIX, "missing"}, sizeof(struct sockaddr_un)));
  SHOW(mknod("s", S_IFSOCK | 0666, 0));
  SHOW(connect(local, (void *)&(struct sockaddr_un){AF_UNIX, "s"}, sizeof(struct sockaddr_un)));
  SHOW(open("s", O_RDONLY));
  SHOW(socket(AF_INET, SOCK_STREAM, 17));
}
