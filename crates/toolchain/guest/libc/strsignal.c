// The names of signals as glibc gives them.
#include "hooks.h"
#include <stdio.h>

static const char *const names[] = {
    "Hangup", "Interrupt", "Quit", "Illegal instruction", "Trace/breakpoint trap", "Aborted", "Bus error",
    "Floating point exception", "Killed", "User defined signal 1", "Segmentation fault", "User defined signal 2",
    "Broken pipe", "Alarm clock", "Terminated", "Stack fault", "Child exited", "Continued", "Stopped (signal)",
    "Stopped", "Stopped (tty input)", "Stopped (tty output)", "Urgent I/O condition", "CPU time limit exceeded",
    "File size limit exceeded", "Virtual timer expired", "Profiling timer expired", "Window changed", "I/O possible",
    "Power failure", "Bad system call"};

REPLACEABLE char *strsignal(int number) {
  static char text[32];
  if (number - 1u < sizeof names / sizeof *names)
    return (char *)names[number - 1];
  int is_real_time = number >= 34 && number <= 64;
  snprintf(text, sizeof text, is_real_time ? "Real-time signal %d" : "Unknown signal %d", number - 34 * is_real_time);
  return text;
}
