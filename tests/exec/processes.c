// fork, exec, wait, pipes between processes, and signals to children.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int private = 1;

static void report(const char *what, pid_t child) {
  int status;
  int same = waitpid(child, &status, 0) == child;
  printf("%s: %d, exit %d, signal %d\n", what, same, WIFEXITED(status) ? WEXITSTATUS(status) : -1,
         WIFSIGNALED(status) ? WTERMSIG(status) : 0);
}

int main(int argc, char **argv) {
  setvbuf(stdout, NULL, _IONBF, 0);
  if (argc == 2) {
    printf("again %s %s %d %d\n", argv[1], getenv("KEY"), private, fcntl(40, F_GETFD));
    return 7;
  }
  pid_t parent = getpid(), child = fork();
  if (child == 0)
    private = 2, exit(private + (getppid() == parent));
  report("forked", child);
  printf("private %d\n", private);

  int ends[2];
  pipe(ends);
  if ((child = fork()) == 0) {
    static char block[1000];
    for (int i = 0; i < 200; i++)
      write(ends[1], block, sizeof block);
    _exit(0);
  }
  close(ends[1]);
  char buffer[777];
  long total = 0;
  for (long count; (count = read(ends[0], buffer, sizeof buffer)) > 0;)
    total += count;
  printf("piped %ld\n", total);
  report("writer", child);

  if ((child = fork()) == 0)
    for (;;)
      pause();
  printf("running %d\n", waitpid(child, NULL, WNOHANG));
  siginfo_t told = {.si_pid = 1};
  int result = waitid(P_ALL, 0, &told, WEXITED | WNOHANG);
  printf("asked %d %d %d\n", result, told.si_pid, waitid(P_PID, 0, &told, WEXITED) == -1 && errno == EINVAL);
  kill(child, SIGTERM);
  result = waitid(P_PID, child, &told, WEXITED | WNOWAIT);
  printf("told %d %d %d %d %d\n", result, told.si_pid == child, told.si_signo, told.si_code, told.si_status);
  report("killed", child);

  char *arguments[] = {"name", "one", NULL}, *environment[] = {"KEY=value", NULL};
  private = 5;
  fcntl(ends[0], F_DUPFD_CLOEXEC, 40);
  if ((child = fork()) == 0)
    execve("/proc/self/exe", arguments, environment), _exit(99);
  report("executed", child);
  if (posix_spawn(&child, "/proc/self/exe", NULL, NULL, arguments, environment) == 0)
    report("spawned", child);
  int error = posix_spawn(&child, "/no/such/program", NULL, NULL, arguments, environment);
  printf("missing %d %d\n", error == ENOENT, execv("nothing here", arguments) == -1 && errno == ENOENT);
  if (fork() == 0)
    _exit(9);
  result = waitid(P_PGID, 0, &told, WEXITED);
  printf("reaped %d %d %d\n", result, told.si_code, told.si_status);
  printf("none %d\n", wait(NULL) == -1 && errno == ECHILD);
  return 0;
}
