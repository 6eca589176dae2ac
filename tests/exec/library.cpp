// A tour of the standard library, in which nothing depends on its implementation.
#include <algorithm>
#include <any>
#include <charconv>
#include <complex>
#include <deque>
#include <functional>
#include <iomanip>
#include <iostream>
#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <random>
#include <set>
#include <sstream>
#include <system_error>
#include <unordered_map>
#include <variant>
#include <vector>

using namespace std;

template <class Range> void show(const Range &range) {
  for (const auto &item : range)
    cout << item << ' ';
  cout << '\n';
}

void containers() {
  mt19937 random(5);
  vector<int> numbers(60);
  generate(numbers.begin(), numbers.end(), [&] { return random() % 100; });
  set<int> distinct(numbers.begin(), numbers.end());
  distinct.erase(distinct.lower_bound(20), distinct.upper_bound(70));
  show(distinct);
  stable_sort(numbers.begin(), numbers.end(), [](int a, int b) { return a % 10 < b % 10; });
  deque<int> queue(numbers.begin(), numbers.end());
  for (int i = 0; i < 1500; i++)
    queue.push_front(queue.back()), queue.pop_back();
  list<int> linked(queue.begin(), queue.end());
  linked.sort(greater<>());
  linked.unique();
  show(linked);
  sort(numbers.begin(), numbers.end());
  cout << accumulate(numbers.begin(), numbers.end(), 0) << ' ' << numbers[30] << '\n';

  unordered_map<string, int> counts;
  for (int number : numbers)
    counts["a key that is too long to be short " + to_string(number % 13)]++;
  for (const auto &[key, count] : map<string, int>(counts.begin(), counts.end()))
    cout << key.substr(key.rfind(' ')) << '=' << count;
  cout << endl;
}

void streams() {
  istringstream input("12 -7.25 word 0x1f rest of the line");
  int whole, sixteen;
  double real;
  string word, line;
  input >> whole >> real >> word >> hex >> sixteen >> ws;
  getline(input, line);
  ostringstream output;
  output << setw(6) << setfill('*') << whole << '|' << fixed << setprecision(3) << real << '|' << quoted(line);
  cout << output.str() << ' ' << showbase << hex << sixteen << dec << ' ' << boolalpha << input.eof() << '\n';
  char digits[32];
  cout << string_view(digits, to_chars(digits, digits + 32, 0.1 + 0.2).ptr - digits) << ' ' << stod("1e3") << '\n';
  try {
    stoi(word);
  } catch (const invalid_argument &) {
    cout << make_error_code(errc::no_such_file_or_directory).message() << '\n';
  }
}

void values() {
  auto shared = make_shared<string>("shared");
  weak_ptr<string> weak = shared;
  function<size_t()> length = [shared] { return shared->size(); };
  shared.reset();
  cout << length() << weak.expired();
  length = nullptr;
  cout << weak.expired() << '\n';
  variant<int, string> either = "text";
  visit([](const auto &value) { cout << value << '\n'; }, either);
  try {
    cout << any_cast<int>(any(5)) << optional<int>().value();
  } catch (const bad_optional_access &) {
    cout << " and nothing\n";
  }
  struct alignas(128) Wide {
    char byte;
  };
  cout << reinterpret_cast<uintptr_t>(make_unique<Wide>().get()) % 128 << '\n';
  complex<double> z(1.5, -2);
  cout << z * z / complex<double>(0, 2) << '\n';
}

int main() {
  containers();
  streams();
  values();
}
