// Each owner gives its block back in the wrong way.
// flags: --sym-stdin 1
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>

int main() {
  int c = std::getchar();
  if (c == 'u')
    std::unique_ptr<char>(new char[4]).reset(); // BUG: mismatched-free
  if (c == 's')
    delete[] strdup("text"); // BUG: mismatched-free
  if (c == 'r')
    std::free(std::realloc(new int, 8)); // BUG: mismatched-free
}
