// The functions of dlfcn.h over loader.c. All that is not about its libraries goes to the C library's.
// `others` has the symbols of the libraries that they need, with a space on both sides of each.
void *__real_dlopen(const char *, int), *__real_dlsym(void *, const char *);
int __real_dlclose(void *);
char *__real_dlerror(void);
size_t strlen(const char *);
int strncmp(const char *, const char *, size_t);
char *strstr(const char *, const char *);
void __anabranch_unsupported(const char *);

enum { RTLD_NOLOAD = 4, RTLD_GLOBAL = 0x100 };

static _Thread_local const char *failure;
static int users[COUNT];
static char is_global[COUNT];

static int index_of(void *handle) {
  int index = COUNT - 1;
  while (index >= 0 && libraries[index] != handle)
    index--;
  return index;
}

// In how many parts at their ends two paths agree. The program's folders are not those of the host.
static int shared_parts(const char *a, const char *b) {
  int parts = 0;
  for (size_t i = strlen(a), j = strlen(b);; i--, j--) {
    parts += (!i || a[i - 1] == '/') && (!j || b[j - 1] == '/');
    if (!i || !j || a[i - 1] != b[j - 1])
      return parts;
  }
}

void *__wrap_dlopen(const char *path, int mode) {
  int best = -1, most = 0;
  for (int index = 0; path && index < COUNT; index++)
    if (shared_parts(libraries[index]->path, path) > most)
      best = index, most = shared_parts(libraries[index]->path, path);
  if (best < 0)
    return __real_dlopen(path, mode);
  if (mode & RTLD_NOLOAD || is_loaded[best] && !users[best])
    __anabranch_unsupported("dlopen with RTLD_NOLOAD, or of a library that was closed");
  failure = 0;
  __real_dlerror();
  users[best]++;
  is_global[best] |= !!(mode & RTLD_GLOBAL);
  return (void *)load(best);
}

void *__wrap_dlsym(void *handle, const char *name) {
  void *address = 0;
  for (int index = 0; index < COUNT && !address; index++)
    if (libraries[index] == handle || !handle && is_global[index])
      address = __anabranch_find_symbol(libraries[index], name);
  if (address || index_of(handle) < 0)
    return address ? address : __real_dlsym(handle, name);
  for (const char *at = others; *name && (at = strstr(at + 1, name));)
    if (at[-1] == ' ' && at[strlen(name)] == ' ')
      __anabranch_unsupported("dlsym of a symbol that another library defines");
  failure = "undefined symbol";
  return 0;
}

// The destructors run at the exit, which POSIX allows.
int __wrap_dlclose(void *handle) {
  int index = index_of(handle);
  return index < 0 ? __real_dlclose(handle) : (users[index]--, 0);
}

char *__wrap_dlerror(void) {
  const char *text = failure;
  failure = 0;
  return text ? (char *)text : __real_dlerror();
}
