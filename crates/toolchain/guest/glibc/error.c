// <error.h>.
#define _GNU_SOURCE
#include "hooks.h"
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

REPLACEABLE unsigned error_message_count;
REPLACEABLE int error_one_per_line;
REPLACEABLE void (*error_print_progname)(void);

static void begin(const char *separator) {
  fflush(stdout);
  if (error_print_progname)
    error_print_progname();
  else
    fprintf(stderr, "%s%s", program_invocation_name, separator);
}

static void finish(int status, int number, const char *format, va_list list) {
  vfprintf(stderr, format, list);
  if (number)
    fprintf(stderr, ": %s", strerror(number));
  putc('\n', stderr);
  fflush(stderr);
  error_message_count++;
  if (status)
    exit(status);
}

REPLACEABLE void error(int status, int number, const char *format, ...) {
  va_list list;
  va_start(list, format);
  begin(": ");
  finish(status, number, format, list);
  va_end(list);
}

static int repeats(const char *file, unsigned line) {
  static const char *last_file;
  static unsigned last_line;
  if (line == last_line && (file == last_file || (file && last_file && !strcmp(file, last_file))))
    return 1;
  last_file = file;
  last_line = line;
  return 0;
}

REPLACEABLE void error_at_line(int status, int number, const char *file, unsigned line, const char *format, ...) {
  if (error_one_per_line && repeats(file, line))
    return;
  va_list list;
  va_start(list, format);
  begin(":");
  fprintf(stderr, file ? "%s:%u: " : " ", file, line);
  finish(status, number, format, list);
  va_end(list);
}
