#include <anabranch.h>
#include <assert.h>

extern int calls;
double weigh(const char *text, float scale, int (*adjust)(int));

static int twice(int number) { return 2 * number; }

int main(void) {
  char text[] = {anabranch_range('a', 'd', "letter"), 'z', 0};
  double weight = weigh(text, 0.25f, twice);
  assert(weight != 6.5 || calls != 1);
}
