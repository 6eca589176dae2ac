#include <anabranch.h>
#include <assert.h>
int main(void) {
  unsigned char bytes[3];
  anabranch_symbolic(bytes);
  volatile int code = 0, pair[2] = {0};
  for (int i = 0; i < 3; i++) {
    if (bytes[i] < 64) code = code * 4;
    else if (bytes[i] < 128) code = code * 4 + 1;
    else if (bytes[i] < 192) code = code * 4 + 2;
    else code = code * 4 + 3;
  }
  for (volatile int i = 0; i < 0; i++) {}
  assert(code != 5);
  if (code == 37) return pair[code];
  return 100 / (code - 62) > 0;
}
