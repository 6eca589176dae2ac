// Either process may be the first to make the file.
#include <assert.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
  pid_t child = fork();
  int fd = open("lock", O_CREAT | O_EXCL | O_WRONLY, 0600);
  if (child) {
    wait(0);
    assert(fd >= 0); // BUG: assertion
  }
}
