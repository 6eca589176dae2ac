// What takes the place of glibc's functions, by their names. The engine's `malloc` gives the checks of the heap. glibc's string
// functions are vector code, which makes each length a symbolic number.

_Noreturn void __assert_fail(const char *, const char *, int, const char *);
void __anabranch_violation(long kind, const char *message, void (*function)());

#define HEAP(X) X(malloc) X(calloc) X(realloc) X(free) X(memalign) X(aligned_alloc) X(posix_memalign) X(valloc) X(pvalloc) X(malloc_usable_size)
#define ENDINGS(X) X(abort) X(__assert_fail) X(__stack_chk_fail)
#define OWN_STRINGS(X) X(memcpy) X(memcmp) X(bcmp) X(__memcmpeq) X(strcmp) X(strncmp) X(strcasecmp) X(strcasecmp_l) X(strncasecmp) X(strncasecmp_l) X(rawmemchr)
// These are the same in our own C library.
#define SHARED_STRINGS(X)                                                                                              \
  X(memmove) X(mempcpy) X(memset) X(memchr) X(memrchr) X(strlen) X(strnlen) X(strchr) X(strchrnul) X(strrchr) X(strcpy) X(stpcpy) \
  X(strncpy) X(stpncpy) X(strcat) X(strncat) X(strspn) X(strcspn) X(strpbrk) X(strstr) X(wcslen) X(wcsnlen) X(wcschr) X(wcsrchr) \
  X(wcscmp) X(wcsncmp) X(wcscpy) X(wmemchr) X(wmemcmp) X(wmemset)

// `errno_location` is the address of glibc's function of that name.
#define FOR(name) long __anabranch_for_##name(long a, long b, long c, long d, long stack, long errno_location)

static long block_or_error(void *block, long stack, long errno_location) {
  if (!block && errno_location)
    *(int *)__anabranch_machine_call(errno_location, stack - 128 & -16) = ENOMEM;
  return (long)block;
}
#define BLOCK(block) block_or_error(block, stack, errno_location)

static void *aligned(size_t alignment, size_t size) {
  size_t power = 16;
  while (power && power < alignment)
    power *= 2;
  return aligned_alloc(power, size);
}

FOR(malloc) { return BLOCK(malloc(a)); }
FOR(calloc) { return BLOCK(calloc(a, b)); }
FOR(realloc) { return b || !a ? BLOCK(realloc((void *)a, b)) : (free((void *)a), 0); }
FOR(free) { return free((void *)a), 0; }
FOR(memalign) { return BLOCK(aligned(a, b)); }
FOR(aligned_alloc) { return BLOCK(aligned(a, b)); }
FOR(valloc) { return BLOCK(aligned(PAGE, a)); }
FOR(pvalloc) { return BLOCK(aligned(PAGE, a + PAGE - 1 & -PAGE)); }
size_t malloc_usable_size(void *);
FOR(malloc_usable_size) { return malloc_usable_size((void *)a); }

FOR(posix_memalign) {
  if (b < 8 || b & b - 1)
    return EINVAL;
  void *block = aligned(b, c);
  return block ? *(void **)a = block, 0 : ENOMEM;
}

FOR(abort) { abort(); }
FOR(__assert_fail) { __assert_fail((char *)a, (char *)b, c, (char *)d); }
FOR(__stack_chk_fail) { __anabranch_violation(0, "the canary before the function's return address was overwritten", 0), abort(); }

// glibc's comparisons return the difference of the first two bytes that differ.
static inline int compare(const unsigned char *a, const unsigned char *b, size_t size, int ends_at_nul, int ignores_case) {
  for (; size; a++, b++, size--) {
    int x = *a | (ignores_case & *a - 'A' < 26u) << 5, y = *b | (ignores_case & *b - 'A' < 26u) << 5;
    if (x != y | ends_at_nul & !x)
      return x - y;
  }
  return 0;
}
#define COMPARISON(name, ...) FOR(name) { return (unsigned)compare((void *)a, (void *)b, __VA_ARGS__); }
COMPARISON(memcmp, c, 0, 0) COMPARISON(bcmp, c, 0, 0) COMPARISON(__memcmpeq, c, 0, 0) COMPARISON(strcmp, -1, 1, 0) COMPARISON(strncmp, c, 1, 0)
COMPARISON(strcasecmp, -1, 1, 1) COMPARISON(strcasecmp_l, -1, 1, 1) COMPARISON(strncasecmp, c, 1, 1) COMPARISON(strncasecmp_l, c, 1, 1)

// In glibc the two are one function.
FOR(memcpy) { return (long)memmove((void *)a, (void *)b, c); }
FOR(rawmemchr) { return (long)memchr((void *)a, b, -1); }

#define ONE(name) FOR(name) { return (long)name((void *)a); }
#define TWO(name, B) FOR(name) { return (long)name((void *)a, (B)b); }
#define THREE(name, B) FOR(name) { return (long)name((void *)a, (B)b, c); }
ONE(strlen) ONE(wcslen)
TWO(strnlen, size_t) TWO(wcsnlen, size_t) TWO(strchr, int) TWO(strchrnul, int) TWO(strrchr, int) TWO(wcschr, int) TWO(wcsrchr, int)
TWO(strcpy, void *) TWO(stpcpy, void *) TWO(strcat, void *) TWO(strspn, void *) TWO(strcspn, void *) TWO(strpbrk, void *)
TWO(strstr, void *) TWO(wcscmp, void *) TWO(wcscpy, void *)
THREE(memset, int) THREE(memchr, int) THREE(memrchr, int) THREE(wmemchr, int) THREE(wmemset, int)
THREE(memmove, void *) THREE(strncpy, void *) THREE(stpncpy, void *) THREE(strncat, void *) THREE(wcsncmp, void *) THREE(wmemcmp, void *)
FOR(mempcpy) { return (long)memmove((void *)a, (void *)b, c) + c; }

#define LISTED(name) __anabranch_for_##name,
#define REPLACEMENTS HEAP(LISTED) ENDINGS(LISTED) OWN_STRINGS(LISTED) SHARED_STRINGS(LISTED)
