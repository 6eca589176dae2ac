// A ring buffer that starts anywhere gives back what was put in, for each of 2^16 sequences of calls.
#include <anabranch.h>

static struct { int items[8]; unsigned head, tail; } ring;

static int push(int item) {
  if (ring.head - ring.tail == 8)
    return 0;
  ring.items[ring.head++ % 8] = item;
  return 1;
}

int main(void) {
  char pushes[16];
  int items[16], model[16], first = 0, last = 0;
  ring.head = ring.tail = anabranch_unsigned("start");
  anabranch_symbolic(pushes);
  anabranch_symbolic(items);
  for (int call = 0; call < 16; call++)
    if (!pushes[call] && first < last)
      anabranch_assert(ring.items[ring.tail++ % 8] == model[first++]);
    else if (pushes[call] && push(items[call]))
      model[last++] = items[call];
}
