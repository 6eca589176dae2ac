// Built without bitcode: as an object, an archive, a shared library and an assembly file.
#include <stdlib.h>
#include <string.h>

int calls;
static const short weights[4] = {3, 5, 7, 11};

double weigh(const char *text, float scale, int (*adjust)(int)) {
  calls++;
  return scale * adjust(weights[text[0] & 3] + (int)strlen(text));
}

int share(int total, int people) { return people > 9 ? 0 : (total & 255) / people; }
