// A slice of symbolic place and length is passed on so often that the last copy forks on its length.
#include <anabranch.h>
#include <assert.h>
#include <string.h>

int main(void) {
  char text[4] = "abc", first[4], second[4], third[4], fourth[4], fifth[4];
  char *row[] = {text, first, second, third, fourth, fifth};
  int from = anabranch_range(0, 3, "from"), length = anabranch_range(0, 4, "length");
  anabranch_assume(from + length <= 4);
  for (int i = 1; i < 6; i++) {
    memcpy(row[i], "wxyz", 4);
    memcpy(row[i], row[i - 1] + from, length);
  }
  assert(fifth[0] != 'z' || fifth[2] != 'z'); // BUG: assertion
  return 0;
}
