// This guard is off by one.
// numbers: any
#include <anabranch.h>
#include <limits.h>

int main(void) {
  int width = anabranch_int("width"), height = anabranch_int("height");
  if (width <= 0 || height <= 1000 || width - 1 > INT_MAX / height)
    return 1;
  return width * height == 7; // BUG: signed-overflow
}
