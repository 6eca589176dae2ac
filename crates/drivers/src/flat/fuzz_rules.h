// libFuzzer fails a target that exits, or that changes its input. The kinds are those of hooks.h.
void __anabranch_violation(long kind, const char *message, void (*function)());
int __anabranch_is_same(const void *a, const void *b, word size);
int atexit(void (*handler)(void));

static byte *volatile original;
static int is_in_target;

static void check_exit(void) {
  if (is_in_target)
    __anabranch_violation(1, "the fuzz target exits", 0);
}

static void enter_target(const byte *input, word size) {
  original = __builtin_memcpy(malloc(size), input, size);
  is_in_target = 1;
  atexit(check_exit);
}

static void leave_target(const byte *input, word size, void *target) {
  byte differences = is_in_target = 0;
  if (__anabranch_is_same(input, original, size))
    return;
  for (word i = 0; i < size; i++)
    differences |= input[i] ^ original[i];
  if (differences)
    __anabranch_violation(2, "the fuzz target changes its input", target);
}
