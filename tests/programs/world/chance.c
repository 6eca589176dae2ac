// A variable and the random bytes are inputs.
// flags: --sym-random --sym-env MODE 3
// lines: all
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

int main(void) {
  const char *mode = getenv("MODE");
  if (!mode)
    return 1;
  unsigned token;
  getrandom(&token, sizeof token, 0);
  if (!strcmp(mode, "on"))
    assert(token != 0xfeedbeef); // BUG: assertion
}
