// The files that a program starts with, and what it learns of its user, its machine, the time and chance.
#include "show.h"
#include <grp.h>
#include <pwd.h>
#include <sched.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/utsname.h>

static void show_clock(clockid_t clock) {
  struct timespec now = {0};
  SHOW(clock_gettime(clock, &now));
  printf("%ld.%ld\n", now.tv_sec, now.tv_nsec);
}

int main(void) {
  show_tree("/");
  const char *places[] = {"/", ".", "/dev/null", "/dev/tty", "/run", "/dev/stdin"};
  for (int i = 0; i < 6; i++) {
    struct statfs volume = {0};
    SHOW(statfs(places[i], &volume));
    show_bytes(__LINE__, &volume, sizeof volume);
  }
  SHOW(mkdir("/run/x", 0777));
  SHOW(unlink("/run/x"));
  SHOW(rmdir("/run"));
  SHOW(unlink("/dev/null"));
  SHOW(open("/dev/tty", O_RDWR));
  SHOW(access("/opt/tool", X_OK));
  char text[64] = "";
  puts(realpath("/dev/fd/../fd", 0));

  SHOW(getuid() + geteuid() + getgid() + getegid());
  SHOW(getgroups(0, 0));
  puts(getpwuid(getuid())->pw_name);
  puts(getgrgid(0)->gr_name);
  SHOW(getpwnam("nobody") != 0);
  SHOW(syscall(SYS_setuid, 0));
  SHOW(syscall(SYS_setgid, getgid()));
  SHOW(syscall(SYS_setresuid, -1, getuid(), 5));
  SHOW(syscall(SYS_setgroups, 0, 0));
  SHOW(chroot("."));
  SHOW(chroot("missing"));
  SHOW(chroot("/etc/group"));
  SHOW(sethostname("x", 1));

  struct utsname names;
  SHOW(uname(&names));
  printf("%s %s %s %s %s\n", names.sysname, names.nodename, names.release, names.version, names.machine);
  struct sysinfo information = {0};
  SHOW(sysinfo(&information));
  show_bytes(__LINE__, &information, 112);
  SHOW(sysconf(_SC_NPROCESSORS_ONLN));
  SHOW(getpriority(PRIO_PROCESS, 0));
  SHOW(setpriority(PRIO_PROCESS, 0, -3));
  SHOW(nice(40));
  SHOW(setpriority(PRIO_PROCESS, 0, 2));
  for (int resource = 0; resource <= 16; resource++) {
    struct rlimit limit = {0};
    SHOW(getrlimit(resource, &limit));
    printf("%llu %llu\n", limit.rlim_cur, limit.rlim_max);
  }
  SHOW(setrlimit(RLIMIT_NOFILE, &(struct rlimit){5, 4}));
  SHOW(setrlimit(RLIMIT_NOFILE, &(struct rlimit){5, 5000}));
  SHOW(setrlimit(RLIMIT_NOFILE, &(struct rlimit){5, 5}));

  int random = SHOW(open("/dev/urandom", O_RDWR));
  show_bytes(__LINE__, text, read(random, text, 11));
  show_bytes(__LINE__, text, getrandom(text, 13, 0));
  SHOW(getrandom(text, 1, 64));
  SHOW(write(random, text, 3));
  SHOW(isatty(random) ? 0 : errno);
  SHOW(dup(0));
  SHOW(dup(0));
  SHOW(dup2(0, 5));
  close(4);

  for (int clock = 0; clock < 13; clock++)
    show_clock(clock);
  SHOW(nanosleep(&(struct timespec){0, 1000000000}, 0));
  SHOW(nanosleep(&(struct timespec){86400, 999999999}, 0));
  SHOW(mkdir("later", 0777));
  SHOW(clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &(struct timespec){time(0) + 5, 7}, 0));
  show_clock(CLOCK_MONOTONIC);
  SHOW(chmod("later", 0700));
  STATUS("later");
  STATUS(".");
}
