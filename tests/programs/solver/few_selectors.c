// One of three constants decides long concrete work, among more paths than could be run one by one.
#include <anabranch.h>

int main(void) {
  char text[40];
  anabranch_symbolic(text);
  int marks = 0, speed = anabranch_int("speed");
  for (int at = 0; at < 40; at++)
    if (text[at] == 'x')
      marks++;
  double step = 0.01, place = 1, velocity = 0;
  if (speed == 1)
    step = 0.02;
  else if (speed == 2)
    step = 0.03;
  for (int turn = 0; turn < 200000; turn++) {
    velocity -= place * step;
    place += velocity * step;
  }
  anabranch_assert(place < 2);
  anabranch_assert(marks != 37 || speed != 2); // BUG: assertion
}
