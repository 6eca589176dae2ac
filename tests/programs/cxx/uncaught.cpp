// An exception is a bug only if nothing catches it, and then at the place of the throw.
#include <anabranch.h>
#include <exception>
#include <stdexcept>
#include <vector>

namespace parser {
struct Error {};

struct Scope {
  int &depth;
  ~Scope() { depth--; }
};

void check(int token, int &depth) {
  Scope scope{++depth};
  if (token == 1)
    throw std::invalid_argument("expected a number");
  if (token == 2)
    throw std::range_error("too many digits"); // BUG: exception
  if (token == 3)
    throw Error(); // BUG: exception
}

void promise(int token) noexcept {
  int depth = 0;
  check(token, depth); // BUG: abort
}
} // namespace parser

int main() {
  int token = anabranch_range(0, 7, "token"), depth = 0;
  try {
    parser::check(token, depth);
  } catch (const std::logic_error &) {
    anabranch_assert(depth == 0);
  }
  std::vector<int> table(4);
  if (token == 4)
    return table.at(token); // BUG: exception
  if (token == 5)
    parser::promise(1);
  if (token == 6)
    std::terminate(); // BUG: abort
  if (token == 7)
    std::rethrow_exception(std::make_exception_ptr(token)); // BUG: exception
}
