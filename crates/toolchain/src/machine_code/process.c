// The part of Linux that only a program of machine code needs. This file, replacements.c and loader.c are compiled as one.
#define _GNU_SOURCE
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <wchar.h>

#define SYSTEM(name, ...) system_call(SYS_##name, (long[6]){__VA_ARGS__})

enum { RAX = 0, RSP = 4, RIP = 16, PAGE = 4096, STACK = 8 << 20, GUARD = 1 << 20, BREAK_ROOM = 31 << 20, ARCH_SET_FS = 0x1002, ARCH_GET_FS };

// As x86/src/register_file.rs has it.
struct registers {
  char others[464];
  long fs, direction, saved[17];
};

// The front end for machine code supplies the first three.
long __anabranch_machine_call(long address, long stack);
void __anabranch_machine_jump(const long saved[17]);
struct registers *__anabranch_machine_register_file(void);
long __anabranch_syscall(long number, long a, long b, long c, long d, long e, long f);
long __clone(int (*start)(void *), long stack, long flags, void *argument, long parent_id, long thread_pointer, long child_id);
void __anabranch_unsupported(const char *what);

static long stack_top;

static inline long system_call(long number, const long *it) { return __anabranch_syscall(number, it[0], it[1], it[2], it[3], it[4], it[5]); }

static long map_zeros(long size, int protection, int flags) { return SYSTEM(mmap, 0, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1); }

static long set_break(long wanted) {
  static long start, end;
  if (!start)
    start = end = map_zeros(BREAK_ROOM, PROT_READ | PROT_WRITE, 0);
  if (wanted < start || wanted > start + BREAK_ROOM)
    return end;
  long kept = wanted + PAGE - 1 & -PAGE;
  if (kept < end)
    memset((void *)kept, 0, end - kept);
  return end = wanted;
}

static int start_thread(void *copy) {
  struct registers *own = __anabranch_machine_register_file();
  *own = *(struct registers *)copy;
  free(copy);
  __anabranch_machine_jump(own->saved);
  return 0;
}

// The child of glibc's posix_spawn shares its parent's memory until it executes a program or exits, and leaves its error in the
// parent's frame. Ours has a copy of the memory, and sends that frame back through a pipe if it exits.
enum { SPAWNING_FRAME = 1024, HIGH_DESCRIPTOR = 1000 };
static long spawning_frame, pipe_to_parent;

static long spawn(long flags, long stack, struct registers *copy) {
  int ends[2];
  long result = SYSTEM(pipe2, (long)ends, O_CLOEXEC);
  if (result)
    return result;
  long frame = __anabranch_machine_register_file()->saved[RSP];
  long reader = SYSTEM(fcntl, ends[0], F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR), writer = SYSTEM(fcntl, ends[1], F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
  SYSTEM(close, ends[0]), SYSTEM(close, ends[1]);
  spawning_frame = frame, pipe_to_parent = writer;
  result = __clone(start_thread, stack, flags, copy, 0, 0, 0);
  spawning_frame = 0;
  SYSTEM(close, writer), SYSTEM(read, reader, frame, SPAWNING_FRAME), SYSTEM(close, reader);
  return result;
}

static long clone_task(long flags, long stack, long parent_id, int *child_id, long thread_pointer) {
  if (!stack) {
    long child = SYSTEM(fork, 0);
    if (!child && flags & CLONE_CHILD_SETTID)
      *child_id = SYSTEM(gettid, 0);
    return child;
  }
  struct registers *copy = malloc(sizeof *copy);
  *copy = *__anabranch_machine_register_file();
  copy->saved[RAX] = 0, copy->saved[RSP] = stack;
  copy->fs = flags & CLONE_SETTLS ? thread_pointer : copy->fs;
  return flags & CLONE_VFORK ? spawn(flags, stack, copy) : __clone(start_thread, stack, flags, copy, parent_id, 0, (long)child_id);
}

// glibc finds the first thread's stack in /proc/self/maps, and gets just that line.
static int asks_for_stack(const char *path, long flags) { return flags == (O_RDONLY | O_CLOEXEC) && stack_top && !strcmp(path, "/proc/self/maps"); }

static long describe_stack(void) {
  char line[] = "000000000000-000000000000 rw-p 00000000 00:00 0 [stack]\n";
  for (int digit = 0; digit < 12; digit++) {
    line[11 - digit] = "0123456789abcdef"[stack_top - STACK >> 4 * digit & 15];
    line[24 - digit] = "0123456789abcdef"[stack_top >> 4 * digit & 15];
  }
  long file = SYSTEM(memfd_create, (long)"maps", MFD_CLOEXEC);
  SYSTEM(pwrite64, file, (long)line, sizeof line - 1, 0);
  return file;
}

int __anabranch_is_symbolic(uintptr_t value);

static int is_constant(const char *text) {
  for (; !__anabranch_is_symbolic(*text); text++)
    if (!*text)
      return 1;
  return 0;
}

long __anabranch_machine_system_call(long number, long a, long b, long c, long d, long e, long f) {
  struct timespec now;
  switch (number) {
  case SYS_brk:
    return set_break(a);
  case SYS_clone:
    return clone_task(a, b, c, (int *)d, e);
  case SYS_arch_prctl:
    if (a == ARCH_SET_FS)
      return __anabranch_machine_register_file()->fs = b, 0;
    return a == ARCH_GET_FS ? *(long *)b = __anabranch_machine_register_file()->fs, 0 : -EINVAL;
  // A kernel may lack these, and the C library then does without.
  case SYS_clone3:
  case SYS_rseq:
    return -ENOSYS;
  case SYS_exit:
  case SYS_exit_group:
    if (spawning_frame)
      SYSTEM(write, pipe_to_parent, spawning_frame, SPAWNING_FRAME);
    break;
  case SYS_time:
    SYSTEM(clock_gettime, CLOCK_REALTIME, (long)&now);
    return a ? *(long *)a = now.tv_sec : now.tv_sec;
  case SYS_openat:
    if (b && is_constant((char *)b) && asks_for_stack((char *)b, (int)c))
      return describe_stack();
  }
  return __anabranch_syscall(number, a, b, c, d, e, f);
}
