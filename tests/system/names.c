// Each call on names, with each of some awkward paths, on a fresh set of files.
#include "show.h"
#include <sys/sysmacros.h>
#include <sys/xattr.h>

static const char *const paths[] = {
  "", ".", "..", "f", "f/", "f/.", "f/x", "d", "d/", "d/.", "d//f", "d/new", "e", "e/..", "new", "new/", "new/x",
  "to_f", "to_f/", "to_d", "to_d/", "to_d/f", "dangling", "dangling/", "loop", "shut", "shut/x", "fixed", "fixed/x", "p",
};
enum { PATHS = sizeof paths / sizeof *paths, CALLS = 24 };

static void furnish(void) {
  static int count;
  char folder[32];
  sprintf(folder, "/tmp/%d", count++ / 40);
  mkdir(folder, 0777);
  sprintf(strchr(folder, 0), "/%d", count);
  mkdir(folder, 0777);
  chdir(folder);
  mkdir("d", 0777), mkdir("e", 0777), mkdir("shut", 0), mkdir("fixed", 0555), mkfifo("p", 0666);
  mknod("f", S_IFREG | 06775, 0), mknod("d/f", 0444, 0);
  symlink("f", "to_f"), symlink("d", "to_d"), symlink("new", "dangling"), symlink("loop", "loop");
}

static int opens(const char *path, int flags) {
  int fd = open(path, flags | O_NONBLOCK, 0666);
  return fd < 0 ? fd : close(fd);
}

static long call(int which, const char *path) {
  char text[64];
  switch (which) {
  case 0: return opens(path, O_RDONLY);
  case 1: return opens(path, O_WRONLY | O_TRUNC);
  case 2: return opens(path, O_RDWR | O_CREAT);
  case 3: return opens(path, O_RDWR | O_CREAT | O_EXCL);
  case 4: return opens(path, O_NOFOLLOW);
  case 5: return opens(path, O_DIRECTORY);
  case 6: return opens(path, O_PATH | O_NOFOLLOW);
  case 7: return opens(path, O_TMPFILE | O_RDWR);
  case 8: return mkdir(path, 07777);
  case 9: return rmdir(path);
  case 10: return unlink(path);
  case 11: return symlink("x", path);
  case 12: return readlink(path, text, sizeof text);
  case 13: return link(path, "other");
  case 14: return link("f", path);
  case 15: return mkfifo(path, 0666);
  case 16: return mknod(path, S_IFCHR | 0666, makedev(1, 3));
  case 17: return chmod(path, 02750);
  case 18: return lchown(path, getuid(), -1);
  case 19: return chown(path, 7, -1);
  case 20: return truncate(path, 3);
  case 21: return utimensat(AT_FDCWD, path, (struct timespec[]){{5, 6}, {0, UTIME_OMIT}}, AT_SYMLINK_NOFOLLOW);
  case 22: return access(path, W_OK);
  default: return getxattr(path, "user.a", text, sizeof text);
  }
}

static void describe(const char *path) {
  struct stat s = {0};
  lstat(path, &s);
  printf(" %o/%lu/%ld/%ld", s.st_mode, s.st_nlink, s.st_size, s.st_atime % 100);
}

int main(void) {
  for (int which = 0; which < CALLS; which++)
    for (int i = 0; i < PATHS; i++) {
      furnish();
      long result = call(which, paths[i]);
      printf("%d '%s' %ld", which, paths[i], result < 0 ? -errno : result);
      describe(paths[i]);
      puts("");
    }
  for (int flags = 0; flags < 3; flags++)
    for (int i = 0; i < PATHS; i++) {
      furnish();
      for (int j = 0; j < PATHS; j++) {
        // Two errors apply here, and versions of Linux differ on which comes first.
        if (!strcmp(paths[j], "d/") && strstr(paths[i], "/f"))
          continue;
        long result = syscall(SYS_renameat2, AT_FDCWD, paths[i], AT_FDCWD, paths[j], flags);
        printf("%d '%s' '%s' %d", flags, paths[i], paths[j], result < 0 ? errno : 0);
        if (!result)
          describe(paths[i]), describe(paths[j]), describe("."), furnish();
        puts("");
      }
    }

  char text[5000] = "";
  SHOW(mkdir(memset(text, 'x', 255), 0777));
  SHOW(mkdir(memset(text, 'x', 256), 0777));
  SHOW(access(memset(text, '/', 4096), 0));
  SHOW(chdir("e"));
  SHOW(rmdir("../e"));
  SHOW(getcwd(text, sizeof text) ? 0 : -1);
  SHOW(mkdir("x", 0777));
  STATUS(".");
}
