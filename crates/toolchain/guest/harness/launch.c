// The first process in the sandbox: launch PROGRAM COUNT (FROM TO)... COUNT VARIABLE... ARGUMENT...
// It makes the files that the engine's kernel starts with, in the same order, and copies each FROM to its TO. It then
// runs PROGRAM with exactly these variables and arguments, and ends stderr with the status from wait, which tells a
// signal from an exit. It may change mounts, and gives that up before PROGRAM starts.
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define WORKING_FOLDER "/tmp/work"
#define EACH(item, array) for (__typeof__(&*array) item = array; item < array + sizeof array / sizeof *array; item++)

static _Noreturn void fail(const char *what) {
  fprintf(stderr, "\nanabranch-launch: cannot use %s: %m\n", what);
  _exit(127);
}

static char *join(const char *folder, const char *name) {
  char *path;
  if (asprintf(&path, "%s/%s", folder, name) < 0)
    fail(folder);
  return path;
}

// Makes way for a new file at `path`: the folders above it exist, and no other file has its name.
static void clear(const char *path) {
  char *above = strdup(path);
  for (char *slash = above; (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = 0;
    mkdir(above, 0755);
  }
  free(above);
  unlink(path);
}

static void make_folder(const char *path) {
  clear(path);
  if (mkdir(path, 0755) && errno != EEXIST)
    fail(path);
}

static int make_file(const char *path, mode_t mode) {
  clear(path);
  int fd = creat(path, mode);
  if (fd < 0)
    fail(path);
  return fd;
}

static void make_tree(void) {
  static const char *const folders[] = {"/dev/shm", "/etc", "/proc/self", "/tmp", WORKING_FOLDER};
  static const struct pair { const char *path, *text; } links[] = {
    {"/proc/self/fd", "/run/anabranch/proc/self/fd"},
    {"/proc/self/exe", "/run/anabranch/program"},
    {"/dev/fd", "/proc/self/fd"},
    {"/dev/stdin", "/proc/self/fd/0"},
    {"/dev/stdout", "/proc/self/fd/1"},
    {"/dev/stderr", "/proc/self/fd/2"},
  }, texts[] = {
    {"/etc/passwd", "root:x:0:0:root:/:/bin/sh\nuser:x:1000:1000:user:/tmp/work:/bin/sh\n"},
    {"/etc/group", "root:x:0:\nuser:x:1000:\n"},
    {"/etc/hosts", "127.0.0.1 localhost anabranch\n::1 localhost\n"},
    {"/etc/mtab", "tmpfs / tmpfs rw 0 0\n"},
  };
  // A dynamic program has the real /proc, where the first two links exist already.
  EACH(folder, folders)
    make_folder(*folder);
  EACH(link, links)
    if (symlink(link->text, link->path) && errno != EEXIST)
      fail(link->path);
  EACH(file, texts) {
    int fd = make_file(file->path, 0644);
    dprintf(fd, "%s", file->text);
    close(fd);
  }
}

static int is_named(const struct dirent *entry) { return strcmp(entry->d_name, ".") && strcmp(entry->d_name, ".."); }

static void copy(const char *from, const char *to) {
  struct stat status;
  if (lstat(from, &status))
    fail(to);
  // The libraries of a dynamic program are the host's files already.
  struct stat there;
  if (!lstat(to, &there) && there.st_dev == status.st_dev && there.st_ino == status.st_ino)
    return;
  if (S_ISDIR(status.st_mode)) {
    make_folder(to);
    struct dirent **entries;
    int count = scandir(from, &entries, is_named, alphasort);
    if (count < 0)
      fail(to);
    for (int i = 0; i < count; i++)
      copy(join(from, entries[i]->d_name), join(to, entries[i]->d_name));
  } else if (S_ISLNK(status.st_mode)) {
    char target[4096] = {0};
    clear(to);
    if (readlink(from, target, sizeof target - 1) < 0 || symlink(target, to))
      fail(to);
  } else if (S_ISREG(status.st_mode)) {
    int source = open(from, O_RDONLY), target = make_file(to, (status.st_mode & 0777) | 0400);
    for (ssize_t sent; (sent = sendfile(target, source, 0, 1 << 20));)
      if (sent < 0)
        fail(to);
    close(source);
    close(target);
  }
}

// The devices are the host's own files. If the host's root replays, the program owns them, and only a read-only
// mount keeps it from changing their modes. Reads and writes still work.
static void protect_devices(void) {
  static const char *const devices[] = {"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"};
  EACH(device, devices) {
    struct statvfs volume;
    struct stat status;
    if (statvfs(*device, &volume) || stat(*device, &status))
      fail(*device);
    unsigned long kept = volume.f_flag & (ST_NOSUID | ST_NODEV | ST_NOEXEC);
    if (mount(0, *device, 0, MS_REMOUNT | MS_BIND | MS_RDONLY | kept, 0) && status.st_uid == getuid())
      fail(*device);
  }
}

static void make_terminals(void) {
  make_folder("/dev/pts");
  if (mount("devpts", "/dev/pts", "devpts", MS_NOSUID | MS_NOEXEC, "newinstance,ptmxmode=0666,mode=620") ||
      symlink("pts/ptmx", "/dev/ptmx"))
    fail("/dev/pts");
}

static void drop_capabilities(void) {
  struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
  struct __user_cap_data_struct none[2] = {0};
  if (syscall(SYS_capset, &header, none) || prctl(PR_SET_DUMPABLE, 0))
    fail("capset");
}

// The program starts the same whatever the user's shell has set, unless that has lowered a hard limit.
static void reset_process(void) {
  static const struct { int resource; rlim_t soft, hard; } limits[] = {
    {RLIMIT_STACK, 8 << 20, RLIM_INFINITY}, {RLIMIT_CORE, 0, 0}, {RLIMIT_NPROC, 4096, 4096},
    {RLIMIT_NOFILE, 1024, 4096}, {RLIMIT_MEMLOCK, 64 << 10, 64 << 10}, {RLIMIT_SIGPENDING, 4096, 4096},
    {RLIMIT_MSGQUEUE, 819200, 819200}, {RLIMIT_NICE, 0, 0}, {RLIMIT_RTPRIO, 0, 0},
  };
  if (syscall(SYS_close_range, 3, ~0U, 0))
    for (int fd = 3; fd < 1024; fd++)
      close(fd);
  EACH(limit, limits) {
    struct rlimit now;
    getrlimit(limit->resource, &now);
    rlim_t hard = limit->hard < now.rlim_max ? limit->hard : now.rlim_max;
    setrlimit(limit->resource, &(struct rlimit){limit->soft < hard ? limit->soft : hard, hard});
  }
  for (int number = 1; number < NSIG; number++)
    signal(number, SIG_DFL);
  sigprocmask(SIG_SETMASK, &(sigset_t){0}, 0);
  umask(022);
}

// Whether each thread of each other process is asleep.
static int all_sleep(void) {
  glob_t found;
  int are_asleep = !glob("/run/anabranch/proc/[1-9]*/task/*/stat", 0, 0, &found);
  for (size_t i = 0; are_asleep && i < found.gl_pathc; i++) {
    FILE *file = fopen(found.gl_pathv[i], "r");
    int id = 0;
    char state = 'R';
    if (file)
      fscanf(file, "%d (%*[^)]) %c", &id, &state), fclose(file);
    are_asleep = id == getpid() || state == 'S' || state == 'Z';
  }
  globfree(&found);
  return are_asleep;
}

// For the test of a server that ends up waiting for a client. It returns once the program has ended or has gone quiet.
static int goes_idle(pid_t child) {
  siginfo_t ended = {0};
  for (int quiet = 0; quiet < 12; quiet = all_sleep() ? quiet + 1 : 0) {
    if (waitid(P_PID, child, &ended, WEXITED | WNOHANG | WNOWAIT) || ended.si_pid)
      return 0;
    usleep(8000);
  }
  return 1;
}

int main(int argc, char **argv) {
  if (argc < 5)
    return 2;
  const char *program = argv[1];
  char **next = argv + 3;
  umask(0);
  protect_devices();
  mount(0, "/", 0, MS_REMOUNT | MS_BIND | MS_NOSUID | MS_NODEV | MS_NOATIME, 0);
  make_tree();
  for (int copies = atoi(argv[2]); copies--; next += 2) {
    copy(next[0], next[1]);
    // A socket of the host can be written to even through a read-only mount. The test's own files have none.
    if (copies && umount2(next[0], MNT_DETACH))
      fail(next[1]);
  }
  if (!access("/run/anabranch/test/terminals", F_OK))
    make_terminals();
  drop_capabilities();
  if (chdir(WORKING_FOLDER))
    fail(WORKING_FOLDER);

  int count = atoi(*next++), status;
  char **variables = memcpy(calloc(count + 1, sizeof *argv), next, count * sizeof *argv);
  pid_t child = fork();
  if (child < 0)
    fail("fork");
  if (!child) {
    reset_process();
    execve(program, next + count, variables);
    fail(program);
  }
  if (!access("/run/anabranch/test/idle", F_OK) && goes_idle(child))
    return fprintf(stderr, "\nanabranch-status: idle\n"), 0;
  for (pid_t ended = 0; ended != child;)
    if ((ended = wait(&status)) < 0)
      fail("wait");
  // The program's descendants may outlive it, and get two seconds.
  for (int turn = 0, ended = 0; turn < 400 && (ended = waitpid(-1, 0, WNOHANG)) >= 0; turn += !ended)
    if (!ended)
      usleep(5000);
  fprintf(stderr, "\nanabranch-status: %d\n", status);
  return 0;
}
