// An optional, a string, a view and a deque each end at their size.
// flags: --sym-stdin 1
#include <cstdio>
#include <deque>
#include <optional>
#include <string>
#include <vector>

int main() {
  std::optional<int> none;
  std::string text = "short";
  std::deque<int> queue{1};
  std::vector<int> numbers;
  numbers.reserve(8);
  numbers.push_back(1);
  switch (std::getchar()) {
  case 'o':
    return *none; // BUG: out-of-bounds
  case 's':
    return text[6]; // BUG: out-of-bounds
  case 'v':
    return std::string_view(text).substr(1)[4]; // BUG: out-of-bounds
  case 'q':
    return *queue.end(); // BUG: out-of-bounds
  case 'd':
    return numbers.data()[1]; // BUG: out-of-bounds
  }
  return text[5];
}
