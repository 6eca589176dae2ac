#include "ledger.h"
#include <iostream>
#include <stdexcept>

int main(int count, char **arguments) {
  try {
    std::cout << share(count > 1 ? arguments[1] : "") << '\n';
  } catch (const std::exception &error) {
    std::cout << error.what() << '\n';
    return 1;
  }
}
