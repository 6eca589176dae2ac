// The last day of a leap year is one too many.
// flags: --sym-clock --stop-on-bug
// complete: no
// numbers: any
#include <time.h>

static int visits[365];

int main(void) {
  time_t now = time(0);
  visits[gmtime(&now)->tm_yday]++; // BUG: out-of-bounds
}
