// Uses what glibc's headers turn into glibc's own names, layouts and inline code.
#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64
#include <ctype.h>
#include <errno.h>
#include <error.h>
#include <execinfo.h>
#include <fcntl.h>
#include <math.h>
#include <regex.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/cdefs.h>
#include <sys/select.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

__BEGIN_DECLS
int __cxa_thread_atexit_impl(void (*)(void *), void *, void *);
extern void *__dso_handle;
__END_DECLS

// Hides sizes from the optimiser, so that the checks remain.
static volatile int three = 3;

static void strings(void) {
  char text[16], copy[16];
  memset(text, 0, 4 * three);
  memcpy(text, "abcdef", three);
  strncat(text, "/xyz/", three + 1);
  strcpy(copy, text);
  strcat(copy, text + three);
  printf("%s %s %s\n", copy, (char *)rawmemchr(text, 'x'), basename(text));
  int length = snprintf(copy, three + 1, "%d", 12345);
  sprintf(text, "%d:%s", length, copy);
  wchar_t wide[8];
  printf("%s %zu %s\n", text, mbstowcs(wide, text, 2 * three), strerror(EDOM));
  puts(strerror_r(ENOENT, text, sizeof text));
  char date[64];
  strftime(date, sizeof date, "%^b %#Z %_5d %3S %Ed %Om %Q %", gmtime(&(time_t){1000000000}));
  printf("%s %+p\n", date, (void *)255);
}

static void characters(void) {
  unsigned hash = 0;
  for (int c = -128; c < 256; c++)
    hash = hash * 31 + tolower(c) * 7 + toupper(c) + isalpha(c) + ispunct(c) + isspace(c) + isxdigit(c);
  printf("%u %d\n", hash, isinf(-1.0 / (three - 3)));
}

static void streams(void) {
  char line[8], data[] = "one\n42 x";
  FILE *file = fmemopen(data, sizeof data - 1, "r");
  int number, count;
  fputs(fgets(line, 2 * three, file), stdout);
  count = fscanf(file, "%d", &number);
  for (int c; (c = getc_unlocked(file)) != EOF;)
    putc_unlocked(c, stdout);
  printf(" %d %d %d %d\n", count, number, feof_unlocked(file), ferror_unlocked(file));
  fclose(file);
  fd_set set;
  FD_ZERO(&set);
  FD_SET(30 * three, &set);
  printf("%d %d %d\n", FD_ISSET(90, &set), fcntl(1, F_GETFD), open("missing", three - 3));
}

static void patterns(void) {
  regex_t pattern;
  regmatch_t groups[3];
  if (regcomp(&pattern, "([a-z]+)=([0-9]+)", REG_EXTENDED) || regexec(&pattern, " key=42;", 3, groups, 0))
    abort();
  for (size_t i = 0; i <= pattern.re_nsub; i++)
    printf("%d-%d of %zu\n", (int)groups[i].rm_so, (int)groups[i].rm_eo, sizeof groups);
  regfree(&pattern);
}

static void name_program(void) { fputs("name: ", stderr); }
static void say(void *text) { puts(text); }
static void say_last(void) { puts("atexit"); }

int main(void) {
  strings();
  characters();
  streams();
  patterns();
  static jmp_buf place;
  if (!setjmp(place))
    longjmp(place, 1);
  __cxa_thread_atexit_impl(say, "older", &__dso_handle);
  __cxa_thread_atexit_impl(say, "newer", &__dso_handle);
  atexit(say_last);
  error_print_progname = name_program;
  error_one_per_line = 1;
  for (int i = 0; i < 2; i++)
    error_at_line(0, 0, "file", 7, "turn %d", i);
  error(three, EACCES, "after %u", error_message_count);
}
