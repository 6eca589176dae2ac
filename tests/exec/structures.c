// Structures in registers and in memory, bit-fields, and globals whose contents hold addresses.
#include "show.h"
#include <complex.h>

struct small { char a, b, c; };
struct mixed { double x; int n; };
struct floats { float x, y, z; };
struct large { long words[5]; };
struct __attribute__((packed)) fields { unsigned a : 3; int b : 13; uint64_t c : 57; int d : 7; };

#define APART __attribute__((noinline))
APART static struct small rotated(struct small s) { return (struct small){s.b, s.c, s.a}; }
APART static struct mixed swapped(struct mixed m) { return (struct mixed){m.n, m.x}; }
APART static struct floats doubled(struct floats f) { return (struct floats){f.x * 2, f.y * 2, f.z * 2}; }
APART static struct large changed(struct large l, int i) { l.words[i] = -1; return l; }
APART static long double complex turned(long double complex z) { return conjl(z) + 1; }

static int numbers[] = {1, 2, 3, 0, 0, 6};
static int sparse[1000] = {[700] = 5};
static const char *const words[] = {"zero", "one", &"twenty-two"[7]};
static struct node { struct node *next; int *number; long double weight; } ring[] = {
    {ring + 1, numbers + 5, 0.1L},
    {ring, &sparse[700], -2},
};
static uintptr_t tagged = (uintptr_t)numbers + 4;
static _Thread_local int own[3] = {4, 5, 6};
extern int absent __attribute__((weak));
extern void missing(void) __attribute__((weak));
int original = 12;
extern int renamed __attribute__((alias("original")));
int answer(void) { return 42; }
int same_answer(void) __attribute__((alias("answer")));

__attribute__((constructor(300))) static void second(void) { puts("second"); }
__attribute__((constructor)) static void third(void) { puts("third"); }
__attribute__((constructor(200))) static void first(void) { puts("first"); }
__attribute__((destructor(200))) static void last(void) { puts("last"); }
__attribute__((destructor)) static void next_to_last(void) { puts("next to last"); }
static void by_section(void) { puts("between"); }
__attribute__((used, section(".init_array.00250"))) static void (*entry)(void) = by_section;

int main(void) {
  SHOW(rotated((struct small){OPAQUE(1), 2, 3}));
  struct mixed m = swapped((struct mixed){OPAQUE(7.5), 2});
  SHOW(m.x + m.n);
  SHOW(doubled((struct floats){OPAQUE(1), 2, 3}));
  struct large l = {{1, 2, 3, 4, 5}};
  SHOW(changed(l, OPAQUE(3)));
  SHOW(l);
  SHOW(cimagl(turned(OPAQUE(2.0L) + 3 * I)));

  struct fields f;
  fill_random(&f, sizeof f);
  f.b -= f.d;
  f.c += f.a;
  f.a++;
  SHOW(f);

  struct node *node = OPAQUE(&ring[0]);
  SHOW(*node->number + *node->next->number + node->next->next->weight);
  SHOW(*(int *)OPAQUE(tagged));
  puts(words[OPAQUE(2)]);
  own[OPAQUE(1)]++;
  SHOW(own[1] + own[2]);
  SHOW((&absent == 0) + (missing == 0));
  renamed++;
  SHOW(OPAQUE(renamed) + same_answer());
  SHOW(__builtin_align_down(&numbers[OPAQUE(5)], 16) - numbers);
}
