// Twelve years of compound interest can end in a narrow range.
#include <anabranch.h>
#include <stdint.h>

int main(void) {
  unsigned deposit = anabranch_unsigned("deposit"), percent = anabranch_unsigned("percent");
  if (deposit < 100 || deposit > 100000 || percent < 1 || percent > 50)
    return 1;
  uint64_t balance = deposit;
  for (int year = 0; year < 12; year++)
    balance = balance * (100 + percent) / 100 + deposit;
  anabranch_assert(balance < 1000000 || balance > 1000050); // BUG: assertion
}
