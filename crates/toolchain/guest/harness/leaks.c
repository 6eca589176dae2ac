// Turns LeakSanitizer on, in the build that the tests of leaks run on. It is linked with --wrap=main.

// The C library has no frame pointers, so a block from strdup needs the slow way to find its caller.
const char *__lsan_default_options(void) { return "detect_leaks=1:fast_unwind_on_malloc=0"; }

int __real_main(int argc, char **argv, char **variables);

// The frames of `exit` come to lie over those that have ended, and a pointer that is left there would hide a leak.
static void clear_stack(void) {
  volatile char below[1 << 16];
  for (unsigned long i = 0; i < sizeof below; i++)
    below[i] = 0;
}

int __wrap_main(int argc, char **argv, char **variables) {
  int status = __real_main(argc, argv, variables);
  clear_stack();
  return status;
}
