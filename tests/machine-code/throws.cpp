// A thread throws through a destructor, and the main thread learns of it from a future.
#include <cstdlib>
#include <future>
#include <stdexcept>
#include <unistd.h>

static int unwound;
struct Guard { ~Guard() { unwound++; } };

static int parse(char letter) {
  Guard guard;
  if (letter == '!')
    throw std::runtime_error("no");
  return letter & 1;
}

int main() {
  char letter = 0;
  if (read(0, &letter, 1) != 1)
    return 9;
  try {
    return std::async(std::launch::async, parse, letter).get();
  } catch (const std::exception &error) {
    if (unwound == 1 && *error.what() == 'n')
      std::abort();
  }
}
