// A bug inside a template of the library is placed at the user's call, and so is the allocation.
#include <klee/klee.h>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

struct Shape {
  virtual void shown() {}
  virtual ~Shape() {}
};

int main() {
  std::vector<int> numbers{1, 2, 3};
  switch (klee_range(0, 6, "case")) {
  case 0:
    return numbers[klee_range(0, 4, "index")]; // BUG: out-of-bounds
  case 1: {
    auto first = numbers.begin();
    numbers.push_back(4);
    return std::vector<int>(first, first + 1).size(); // BUG: use-after-free
  }
  case 2:
    numbers[0] = klee_range(0x7ffffff0, 0x7ffffffc, "large");
    return std::accumulate(numbers.begin(), numbers.end(), 0) & 1; // BUG: signed-overflow
  case 3: {
    const char *text = std::string(40, 'x').c_str();
    return *text; // BUG: use-after-free
  }
  case 4: {
    int *raw = new int;
    std::unique_ptr<int> first(raw), second(raw);
    first.reset();
    second.reset(); // BUG: double-free
    return 0;
  }
  default:
    std::unique_ptr<Shape> shape;
    shape->shown(); // BUG: null-dereference
  }
}
