// Throwing, catching and what happens in between.
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <stdexcept>
#include <typeinfo>

struct Trace {
  const char *name;
  ~Trace() { std::printf("~%s with %d in flight\n", name, std::uncaught_exceptions()); }
};

struct Base {
  int base = 1;
  virtual ~Base() {}
};
struct Left : virtual Base {
  int left = 2;
};
struct Right : virtual Base {
  int right = 3;
};
struct Both : Left, Right {
  int both = 4;
};
struct Hidden : private Left {};

[[gnu::noinline]] void raise(int which) {
  static Both lasting;
  Trace trace{"raise"};
  switch (which) {
  case 0: throw 7;
  case 1: throw 2.5;
  case 2: throw "text";
  case 3: throw Both();
  case 4: throw &lasting;
  case 5: throw Hidden();
  case 6: throw nullptr;
  case 7: throw std::out_of_range("far");
  }
}

void matching() {
  for (int which = 0; which < 9; which++) {
    try {
      raise(which);
      std::puts("nothing");
    } catch (long) {
      std::puts("long");
    } catch (int value) {
      std::printf("int %d\n", value);
    } catch (Right *right) {
      std::printf("pointer %d\n", right ? right->right : -1);
    } catch (const char *text) {
      std::puts(text);
    } catch (const Right &right) {
      std::printf("right %d %d\n", right.right, right.base);
    } catch (Left) {
      std::puts("left");
    } catch (const std::logic_error &error) {
      std::puts(error.what());
    } catch (...) {
      std::puts("something else");
    }
  }
}

// Values that only the handler reads must outlive the calls.
[[gnu::noinline]] int liveness(int a, int b) {
  int stage = 0, product = a * b, sum = 0;
  for (int round = 0; round < 4; round++) {
    try {
      stage = 1 + round;
      raise(round == 1 ? 0 : 8);
      int swapped = a;
      a = b, b = swapped, stage = 10;
      raise(round == 2 ? 0 : 8);
      sum += a;
    } catch (int value) {
      sum += stage * 100 + product + value + a - b;
    }
  }
  return sum;
}

int descend(int depth) {
  if (depth == 0)
    raise(0);
  try {
    return descend(depth - 1) + 1;
  } catch (double) {
    return -1;
  }
}

void rethrowing() {
  std::exception_ptr kept;
  try {
    try {
      Trace trace{"inner"};
      raise(7);
    } catch (std::exception &) {
      kept = std::current_exception();
      throw;
    }
  } catch (std::out_of_range &error) {
    std::printf("again %s\n", error.what());
  }
  for (int time = 0; time < 2; time++) {
    try {
      try {
        std::rethrow_exception(kept);
      } catch (...) {
        std::throw_with_nested(std::runtime_error("outer"));
      }
    } catch (const std::exception &outer) {
      try {
        std::rethrow_if_nested(outer);
      } catch (const std::exception &inner) {
        std::printf("%s of %s\n", outer.what(), inner.what());
      }
    }
  }
}

struct Careful {
  ~Careful() {
    try {
      raise(1);
    } catch (double value) {
      std::printf("caught %g while unwinding\n", value);
    }
  }
};

struct Partial {
  Trace first{"first"};
  int second = (raise(0), 0);
  Trace third{"third"};
  Partial() try {
  } catch (int) {
    std::puts("constructor failed");
  }
};

int attempts;
void guarded() { static int value = (raise(attempts++ ? 8 : 0), std::puts("initialised")); }

template <class Action> void attempt(const char *name, Action action) {
  try {
    action();
    std::printf("%s returns\n", name);
  } catch (int value) {
    std::printf("%s throws %d\n", name, value);
  } catch (const std::bad_cast &) {
    std::printf("%s is a bad cast\n", name);
  } catch (const std::bad_alloc &) {
    std::printf("%s finds no memory\n", name);
  }
}

void casts() {
  Both both;
  Left left;
  Base *bases[] = {&both, &left};
  for (Base *base : bases) {
    Right *right = dynamic_cast<Right *>(base);
    std::printf("%s %d %d\n", typeid(*base).name(), right ? right->right : 0, dynamic_cast<void *>(base) == &both);
    attempt("cast", [&] { std::printf("%d\n", dynamic_cast<Both &>(*base).both); });
  }
}

Trace global{"global"};
thread_local Trace local{"thread_local"};
void *volatile allocated;

void escapes() noexcept { raise(0); }

int main() {
  std::puts(local.name);
  static Trace late{"static"};
  matching();
  std::printf("%d\n", liveness(3, 5));
  attempt("recursion", [] { descend(300); });
  rethrowing();
  attempt("destructor", [] { Careful careful; raise(0); });
  attempt("new", [] { allocated = new Partial[2]; });
  attempt("huge", [] { allocated = operator new(1UL << 60); });
  for (int time = 0; time < 3; time++)
    attempt("guard", guarded);
  attempt("qsort", [] {
    int numbers[] = {2, 1};
    std::qsort(numbers, 2, sizeof(int), [](const void *, const void *) { return raise(0), 0; });
  });
  casts();
  std::set_terminate([] { std::puts("terminated"), std::exit(9); });
  attempt("noexcept", escapes);
}
