// Each way in which the ABI passes a structure. Enumerations and booleans hold only their own values.
// flags: --function mix
// paths: 7
#include <assert.h>
#include <stdbool.h>

enum shade { DARK = -1, LIGHT = 5 };
struct floats { float x, y, z; };
struct mixed { char tag; double weight; };
struct __attribute__((packed)) tight { char tag; int value; };
typedef struct {
  enum shade shade;
  unsigned low : 3;
  bool on : 1;
  int high : 9;
  union { int whole; char parts[4]; };
  struct { bool flags[2]; long id; } inner;
} big;

struct mixed mix(struct floats f, struct mixed m, struct tight t, big b, const big *p, unsigned __int128 wide) {
  assert((p->shade == DARK) | (p->shade == LIGHT));
  assert(*(const char *)&b.inner.flags[1] <= 1);
  if (f.y == 2.5f)
    return (struct mixed){'f', f.z};
  if (m.weight != m.weight)
    return m;
  if (t.value == -77)
    return (struct mixed){t.tag, 1};
  if ((b.high == -200) & b.on & (b.low == 6) & (b.whole == 258) & (b.inner.id == 1L << 50))
    return (struct mixed){b.parts[1], b.shade};
  if (p->shade == DARK)
    return (struct mixed){'p', p->high};
  if (wide >> 127)
    return (struct mixed){'w', 0};
  return (struct mixed){0, -0.0};
}
