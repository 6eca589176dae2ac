// A constructor leaves a member out, and copying the object is no bug yet.
// flags: --sym-stdin 1
#include <cstdio>
#include <optional>
#include <vector>

struct Options {
  int level;
  bool is_verbose;
  std::optional<long> limit;
  explicit Options(int c) {
    if (c != 'd')
      level = c;
  }
};

int main() {
  std::vector<Options> all(2, Options(std::getchar()));
  all.push_back(all[0]);
  if (all[2].level > 3) // BUG: uninitialized
    return 1;
}
