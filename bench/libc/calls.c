// Makes the calls of one case of calls.h on arguments from stdin, and prints all that they give.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <getopt.h>
#include <inttypes.h>
#include <langinfo.h>
#include <libgen.h>
#include <locale.h>
#include <malloc.h>
#include <math.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

#define COUNT(array) (sizeof array / sizeof *array)
#define N(number) printf("%ld ", (long)(number))
#define SIGN(call) (i = (call), N(i < 0 ? -1 : i > 0))
#define AT(pointer, start) (place = (pointer), N(place ? (const char *)place - (const char *)(start) : -1))
#define S(text) (place = (text), printf("[%s] ", place ? (const char *)place : "null"))
#define B(bytes, size) fwrite(bytes, 1, size, stdout)
#define OUT B(out, 12)
#define ERRNO N(errno)
#define SCAN(format, ...) (j = -1, N(sscanf(a, format "%n", __VA_ARGS__, &j)), N(j))
#define TIME(call) (tm = (call), N(tm->tm_year), N(tm->tm_yday), N(tm->tm_wday), N(tm->tm_sec))

static char a[5], b[4], out[64] = "..\0..........", *end;
static wchar_t w[3], v[3];
static int i, j;
static size_t n;
static double x;
static FILE *f;
static const void *place;
static const struct tm *tm;
static const int bases[] = {0, 10, 16, 36, 1};
static const struct option options[] = {{"ab", 0, 0, 'x'}, {"ac", 1, 0, 'y'}, {"b", 2, 0, 'z'}, {0}};

// The last digits of a result are each library's own, and so is the sign of a NaN.
static void R(double number) {
  int before = errno;
  isnan(number) ? printf("nan ") : printf("%.6g ", number);
  errno = before;
}

// Each number below `count`, on a path of its own.
static int pick(int count) {
  unsigned short choice = 0;
  read(0, &choice, sizeof choice);
  int picked = 0;
  while (picked + 1 < count && choice != picked)
    picked++;
  return picked;
}

static double real(void) {
  static const double all[] = {0, -0.0, 1, -1, 0.5, -2.5, 3, 1e-310, 800, -800, 1e308, INFINITY, -INFINITY, NAN};
  return all[pick(COUNT(all))];
}

static const time_t *moment(void) {
  static const time_t all[] = {0, -1, 951782400, 1709164800, 4102444800};
  return &all[pick(COUNT(all))];
}

// Each text of up to `length` of these letters.
static char *from(const char *letters, int length, char *text) {
  for (int at = 0; at < length && (at == 0 || text[at - 1]); at++)
    text[at] = letters[pick(strlen(letters) + 1)];
  text[length] = 0;
  return text;
}

static char *spell(char *text) { return from("01.-xep", 4, text); }
static char *mode(char *text) { return from("rwa+x", 2, text); }
static char *glob(char *text) { return from("a*?[]!-\\", 4, text); }
static char *pattern(char *text) { return from("a*+(|)[]^$", 3, text); }
static const char *path(void) { return (const char *[]){"", "file", "file/", "d", "d/.", "d/../file", "none"}[pick(7)]; }

static const char *format(const char *conversion) {
  static const char *const flags[] = {"", "-", "+", " ", "#", "0"}, *const sizes[] = {"", "6", ".0", "7.2"};
  static char text[16];
  strcat(strcpy(text, "%"), flags[pick(COUNT(flags))]);
  return strcat(strcat(text, sizes[pick(COUNT(sizes))]), conversion);
}

// A stream at the start of a file with this text.
static FILE *file(const char *text) {
  FILE *stream = fopen("file", "w+");
  fputs(text, stream);
  rewind(stream);
  errno = 0;
  return stream;
}

static int by_high_bits(const void *left, const void *right) {
  return *(const unsigned char *)left / 16 - *(const unsigned char *)right / 16;
}

// Whether `n` stands in the code as a word.
static int uses_n(const char *code) {
  for (const char *at = code; (at = strchr(at + 1, 'n'));)
    if (!isalnum(at[-1]) && at[-1] != '_' && !isalnum(at[1]))
      return 1;
  return 0;
}

int main(int count, char **words) {
  // glibc's first output sets errno.
  printf("%s: ", words[1]);
  read(0, a, sizeof a - 1), read(0, b, sizeof b - 1), read(0, &i, sizeof i);
  read(0, w, sizeof w - sizeof *w), read(0, v, sizeof v - sizeof *v);
  errno = 0;
#define CASE(name, ...)                                                                                                \
  if (!strcmp(words[1], #name)) {                                                                                      \
    n = uses_n(#__VA_ARGS__) ? pick(5) : 0;                                                                            \
    __VA_ARGS__;                                                                                                       \
    return 0;                                                                                                          \
  }
#include "calls.h"
  return 2;
}
