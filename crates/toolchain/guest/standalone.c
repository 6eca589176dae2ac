/* What the harness calls. Each input comes from the running test. */
#define REPLACEABLE __attribute__((weak))
#define HOOK __attribute__((unused)) static
HOOK void __anabranch_make_symbolic(void *address, size_t size, const char *name) {
  if (!next_input || !next_input->data || next_input->size != size)
    fprintf(stderr, "the test has no value of this size for %s\n", name), exit(125);
  memcpy(address, next_input++->data, size);
}
HOOK void __anabranch_assume(uintptr_t condition) {
  if (!condition)
    fputs("an assumption is false\n", stderr), exit(125);
}
HOOK __attribute__((noreturn)) void __anabranch_fail(const char *message) { fprintf(stderr, "%s\n", message), abort(); }
#define __anabranch_silent_exit() exit(0)
#define __anabranch_is_symbolic(value) 0
#define __anabranch_is_replay() 1
#define __anabranch_example(value) (value)
#define __anabranch_object_size(address) 0
#define __anabranch_prefer(condition) (void)0
#define __anabranch_check_read(address, size) (void)0
#define __anabranch_unsupported(what) (void)0
#define __anabranch_syscall syscall
