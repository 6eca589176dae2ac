// An index into an image stays below its size, which the usual guards keep from overflowing.
#include <anabranch.h>
#include <limits.h>

int main(void) {
  int width = anabranch_int("width"), height = anabranch_int("height");
  if (width <= 0 || height <= 0 || width > INT_MAX / height)
    return 1;
  int x = anabranch_int("x"), y = anabranch_int("y");
  if (x < 0 || x >= width || y < 0 || y >= height)
    return 2;
  anabranch_assert(y * width + x < width * height);
}
