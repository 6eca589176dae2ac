#include "ledger.h"

void each_digit(const char *text, void (*visit)(int digit, void *context), void *context) {
  for (; *text >= '0' && *text <= '9'; text++)
    visit(*text - '0', context);
}
