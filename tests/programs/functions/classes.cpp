// Overloads, methods with their constructors, references, and the standard types.
// flags: --all-functions -std=c++20
#include <array>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace shop {
enum class Unit { piece, dozen };
struct Item {
  std::string name;
  short count;
  Unit unit;
};

class Shelf {
  std::vector<short> slots;
  size_t used = 0;

public:
  explicit Shelf(size_t capacity) : slots(capacity % 3 + 1) {}
  void put(short value) {
    if (used < slots.size())
      slots[used++] = value;
  }
  short top() const {
    return used == 2 ? slots[used] : 0; // BUG: out-of-bounds
  }
};

int pieces(const Item &item) { return item.unit == Unit::dozen ? 12 * item.count : item.count; }
int pieces(std::optional<short> count) { return count.value_or(1); }
void append(std::vector<int> &all, std::array<char, 2> pair) { all.push_back(pair[0] + pair[1]); }
std::string initial(std::string_view name) { return std::string(name.substr(0, 1)); }
std::optional<char> last(std::span<const char> all) { return all.empty() ? std::nullopt : std::optional(all.back()); }
} // namespace shop
