// A program's own operators, over-aligned types and virtual destructors all match.
#include <cstdlib>
#include <map>
#include <memory>
#include <new>
#include <string>
#include <vector>

void *operator new(std::size_t size) { return std::malloc(size); }
void operator delete(void *block) noexcept { std::free(block); }

struct alignas(64) Line {
  char bytes[64];
};
struct Base {
  virtual ~Base() = default;
};
struct Derived : Base {
  std::string name = std::string(40, 'x');
};

int main() {
  delete[] new Derived[2];
  delete[] new Line[2];
  delete new (std::nothrow) Line;
  std::unique_ptr<Base> base = std::make_unique<Derived>();
  std::map<int, std::vector<Line>> lines;
  for (int i = 0; i < 5; i++)
    lines[i % 2].emplace_back();
  lines[0].shrink_to_fit();
  return lines[0].size();
}
