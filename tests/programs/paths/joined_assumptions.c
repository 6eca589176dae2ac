// Conditions that are joined with `&` and `|` are one assumption, and fork nowhere.
// paths: 2
#include <klee/klee.h>

int main(void) {
  char text[3];
  klee_make_symbolic(text, sizeof text, "text");
  klee_assume((text[0] >= '0') & (text[0] <= '9') & (text[1] == '.') & ((text[2] == '5') | (text[2] == '0')));
  if (text[0] > '9' || text[1] != '.' || text[2] == '1')
    return 9;
  if ((text[0] == '7') ^ (text[2] == '5'))
    return 1;
  return 0;
}
