// A shift within one buffer overlaps for short distances only.
#include <klee/klee.h>
#include <string.h>

int main(void) {
  char line[32] = "abcdefg";
  unsigned char distance, as_string;
  klee_make_symbolic(&distance, 1, "distance");
  klee_make_symbolic(&as_string, 1, "as_string");
  if (distance < 7 || distance > 12)
    return 1;
  if (as_string)
    strcpy(line + distance, line); // BUG: overlapping-copy
  else
    memcpy(line + distance, line, 8); // BUG: overlapping-copy
  return line[12];
}
