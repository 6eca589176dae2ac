// The tables that glibc's inline tolower and toupper index, from -128 to 255. musl's have zeros outside ASCII.
#include "hooks.h"

#define FOUR(f, c) f(c), f(c + 1), f(c + 2), f(c + 3)
#define SIXTEEN(f, c) FOUR(f, c), FOUR(f, c + 4), FOUR(f, c + 8), FOUR(f, c + 12)
#define SIXTY_FOUR(f, c) SIXTEEN(f, c), SIXTEEN(f, c + 16), SIXTEEN(f, c + 32), SIXTEEN(f, c + 48)
#define HALF(f, c) SIXTY_FOUR(f, c), SIXTY_FOUR(f, c + 64)

// A negative `char` maps to its unsigned value, but for EOF.
#define SAME(c) ((c) < -1 ? (c) + 256 : (c))
#define LOWER(c) ((c) >= 'A' && (c) <= 'Z' ? (c) + 32 : SAME(c))
#define UPPER(c) ((c) >= 'a' && (c) <= 'z' ? (c) - 32 : SAME(c))

#define TABLE(name, f)                                                                                                 \
  REPLACEABLE const int32_t *const *name(void) {                                                                       \
    static const int32_t table[] = {HALF(f, -128), HALF(f, 0), HALF(f, 128)}, *const zero = table + 128;               \
    return &zero;                                                                                                      \
  }

TABLE(__ctype_tolower_loc, LOWER)
TABLE(__ctype_toupper_loc, UPPER)
