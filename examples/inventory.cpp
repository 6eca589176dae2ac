// A warehouse that takes orders from a script. A bad order throws, and the script goes on.
//
//     ./x run examples/inventory.cpp --sym-stdin 6
//
// The engine finds a script that brings in an item, ships all of it, and then asks about it again.
//
// flags: --sym-stdin 6
#include <iostream>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

struct OrderError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Item {
  std::string name;
  int count = 0;
};

class Warehouse {
public:
  void receive(char code) {
    auto &item = items[code];
    if (!item)
      item = std::make_unique<Item>(Item{name_of(code)});
    item->count++;
    recent.push_back(item.get());
  }

  void ship(char code) {
    auto found = items.find(code);
    if (found == items.end())
      throw OrderError("none in stock");
    if (--found->second->count == 0)
      items.erase(found);
  }

  int count_of_latest(char code) const {
    if (recent.empty())
      throw OrderError("nothing has arrived");
    const Item &latest = *recent.back();
    return code == '#' ? latest.count : 0; // BUG: use-after-free
  }

private:
  static std::string name_of(char code) {
    static const std::map<char, std::string> catalogue{{'b', "bolt"}, {'n', "nut"}};
    return catalogue.at(code);
  }

  std::map<char, std::unique_ptr<Item>> items;
  std::vector<const Item *> recent;
};

int main() {
  Warehouse warehouse;
  for (char verb, code; std::cin.get(verb) && std::cin.get(code);) {
    try {
      switch (verb) {
      case '+': warehouse.receive(code); break;
      case '-': warehouse.ship(code); break;
      case '?': std::cout << warehouse.count_of_latest(code) << '\n'; break;
      default: return 2;
      }
    } catch (const OrderError &error) {
      std::cout << "refused: " << error.what() << '\n';
    } catch (const std::out_of_range &) {
      std::cout << "no such item\n";
      return 1;
    }
  }
}
