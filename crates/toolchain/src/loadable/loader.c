// Loads the libraries that are linked into the program. `NAMES` and `ADDRESSES` list their tables.
typedef __SIZE_TYPE__ size_t;
int strcmp(const char *, const char *), __cxa_atexit(void (*)(void *), void *, void *);

struct call {
  int priority;
  void (*function)(void);
  void *data;
};

struct library {
  const char *path;
  const struct { const char *name; void *address; } *symbols;
  size_t constructor_count;
  const struct call *constructors;
  size_t destructor_count;
  const struct call *destructors;
};

extern const struct library NAMES;
static const struct library *const libraries[] = {ADDRESSES};
enum { COUNT = sizeof libraries / sizeof *libraries };
static char is_loaded[COUNT];

static void call_now(void (*function)(void)) { function(); }
static void call_at_exit(void (*function)(void)) { __cxa_atexit((void (*)(void *))function, 0, 0); }

static void in_order(const struct call *calls, size_t count, void (*use)(void (*)(void))) {
  for (int last = -1, next;; last = next) {
    next = __INT_MAX__;
    for (size_t at = 0; at < count; at++)
      if (calls[at].priority > last && calls[at].priority < next)
        next = calls[at].priority;
    if (next == __INT_MAX__)
      return;
    for (size_t at = 0; at < count; at++)
      if (calls[at].priority == next)
        use(calls[at].function);
  }
}

static const struct library *load(int index) {
  const struct library *library = libraries[index];
  if (!is_loaded[index]) {
    is_loaded[index] = 1;
    in_order(library->destructors, library->destructor_count, call_at_exit);
    in_order(library->constructors, library->constructor_count, call_now);
  }
  return library;
}

// The library with exactly this path, or a null pointer.
const struct library *__anabranch_open_library(const char *path) {
  for (int index = 0; index < COUNT; index++)
    if (!strcmp(libraries[index]->path, path))
      return load(index);
  return 0;
}

void *__anabranch_find_symbol(const struct library *library, const char *name) {
  for (size_t at = 0; library->symbols[at].name; at++)
    if (!strcmp(library->symbols[at].name, name))
      return library->symbols[at].address;
  return 0;
}
