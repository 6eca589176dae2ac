// The names of glibc 2.38 and later, with the results that C23 requires.
#include <assert.h>
#include <errno.h>
#include <limits.h>

long __isoc23_strtol(const char *, char **, int);
unsigned long __isoc23_strtoull(const char *, char **, int);
int __isoc23_sscanf(const char *, const char *, ...);

int main(void) {
  char *end;
  assert(__isoc23_strtol(" -0b1012", &end, 0) == -5 && *end == '2');
  assert(__isoc23_strtol("0b2", &end, 2) == 0 && *end == 'b');
  assert(__isoc23_strtol("0b1", 0, 16) == 0xb1);
  assert(__isoc23_strtoull("-0B1", 0, 2) == ULONG_MAX && !errno);
  assert(__isoc23_strtol("0b1000000000000000000000000000000000000000000000000000000000000000", 0, 0) == LONG_MAX);
  assert(errno == ERANGE);
  int number;
  assert(__isoc23_sscanf("12", "%d", &number) == 1);
  return number;
}
