// The first process in the sandbox: launch FILES PROGRAM COUNT VARIABLE... ARGUMENT...
// It copies the folder FILES into the working folder, runs PROGRAM with exactly these COUNT variables and these
// arguments, and ends stderr with the status from wait, which tells a signal from an exit.
#define _GNU_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void fail(const char *what) {
  fprintf(stderr, "\nanabranch-launch: cannot use %s: %m\n", what);
  _exit(127);
}

static void copy_files(const char *path) {
  DIR *folder = opendir(path);
  if (!folder)
    fail(path);
  for (struct dirent *entry; (entry = readdir(folder));) {
    const char *name = entry->d_name;
    if (!strcmp(name, ".") || !strcmp(name, ".."))
      continue;
    int from = openat(dirfd(folder), name, O_RDONLY), to = creat(name, 0644);
    for (ssize_t sent; (sent = sendfile(to, from, 0, 1 << 20));)
      if (sent < 0)
        fail(name);
    close(from);
    close(to);
  }
  closedir(folder);
}

// The program starts the same whatever the user's shell has set.
static void reset_process(void) {
  struct rlimit stack;
  getrlimit(RLIMIT_STACK, &stack);
  stack.rlim_cur = 8 << 20;
  setrlimit(RLIMIT_STACK, &stack);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  for (int number = 1; number < NSIG; number++)
    signal(number, SIG_DFL);
  sigprocmask(SIG_SETMASK, &(sigset_t){0}, 0);
  for (int fd = 3; fd < 256; fd++)
    close(fd);
}

int main(int argc, char **argv) {
  if (argc < 4)
    return 2;
  umask(022);
  copy_files(argv[1]);
  int count = atoi(argv[3]), status;
  char **variables = memcpy(calloc(count + 1, sizeof *argv), argv + 4, count * sizeof *argv);
  pid_t child = fork();
  if (child < 0)
    fail("fork");
  if (!child) {
    reset_process();
    execve(argv[2], argv + 4 + count, variables);
    fail(argv[2]);
  }
  if (waitpid(child, &status, 0) < 0)
    fail("wait");
  fprintf(stderr, "\nanabranch-status: %d\n", status);
  return 0;
}
