// The bytes after an input of symbolic size keep what they had.
// numbers: any
#include <anabranch.h>

int main(void) {
  char text[100] = {0};
  int length = anabranch_range(0, 100, "length");
  anabranch_bytes(text, length, "text");
  anabranch_assert(length > 70 || text[70] == 0);
  anabranch_assert(text[90] != 'q'); // BUG: assertion
}
