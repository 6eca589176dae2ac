// A failed allocation sets errno, and so do the overflows of libm.
#include <assert.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#define SETS(call, number) assert((errno = 0, sink = (call), errno == number))

int main(void) {
  volatile double sink, large = 1e308;
  volatile size_t most = -1;
  SETS(!malloc(most), ENOMEM);
  SETS(!calloc(most, 2), ENOMEM);
  SETS(pow(large, 2), ERANGE);
  SETS(exp(-large), ERANGE);
  SETS(acosf(large), EDOM);
  SETS(fmod(large, 0), EDOM);
  SETS(log1p(large), 0);
}
