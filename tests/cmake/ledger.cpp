#include "ledger.h"
#include <stdexcept>
#include <vector>

static void keep(int digit, void *digits) {
  if (digit == 9)
    throw std::domain_error("nine");
  if (digit == 8)
    throw digit;
  static_cast<std::vector<int> *>(digits)->push_back(digit);
}

int share(const char *text) {
  std::vector<int> digits;
  each_digit(text, keep, &digits);
  return digits.empty() ? 0 : 100 / digits[digits.size() == 2 ? 2 : 0];
}
