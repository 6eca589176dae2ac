// Files, locks, pipes and FIFOs that several processes share.
#include "show.h"
#include <sys/file.h>
#include <sys/wait.h>

static char buffer[200000];

// Runs `work` in a child, on the end of a pipe or the name of a FIFO.
static void in_child(int (*work)(int), int fd) {
  if (!fork())
    _exit(work(fd));
}

static int child_status(void) {
  int status;
  return wait(&status) < 0 ? -1 : status;
}

static int write_much(int fd) {
  for (int i = 0; i < sizeof buffer; i++)
    buffer[i] = i / 1000;
  return write(fd < 0 ? open("p", O_WRONLY) : fd, buffer, sizeof buffer) == sizeof buffer;
}

static int append(int fd) { return write(fd, "child", 5); }

static int wait_for_lock(int unused) { return flock(open("f", O_RDONLY), LOCK_EX) + 9; }

static void drain(int fd) {
  long total = 0, hash = 0;
  for (long length; (length = read(fd, buffer, 30000)) > 0; total += length)
    for (long i = 0; i < length; i++)
      hash = (hash * 31 + buffer[i]) % 1000003;
  SHOW(total);
  SHOW(hash);
  SHOW(child_status());
}

int main(void) {
  int fd = open("f", O_RDWR | O_CREAT, 0666), ends[2];
  in_child(append, fd);
  SHOW(child_status());
  SHOW(lseek(fd, 0, SEEK_CUR));
  SHOW(flock(fd, LOCK_EX));
  in_child(wait_for_lock, -1);
  usleep(1000);
  SHOW(waitpid(-1, 0, WNOHANG));
  SHOW(flock(fd, LOCK_UN));
  SHOW(child_status());

  pipe(ends);
  in_child(write_much, ends[1]);
  close(ends[1]);
  drain(ends[0]);

  mkfifo("p", 0666);
  for (int delay = 0; delay <= 1000; delay += 1000) {
    in_child(write_much, -1);
    if (delay)
      usleep(delay);
    fd = open("p", O_RDONLY);
    drain(fd);
    close(fd);
  }
}
