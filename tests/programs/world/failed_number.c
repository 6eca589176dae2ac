// A printed number forks over its length and not over its digits, and a write can fail at it or after it.
// flags: --max-fail 1
// lines: all
#include <anabranch.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
  char folder[32];
  if (!getcwd(folder, sizeof folder))
    return 1;
  if (printf("%d", anabranch_int("number")) < 0)
    return 2;
  if (puts("!") < 0)
    return 3;
}
