// The C library keeps the destructors of thread_local objects, so that exit can run them before the static ones.
extern "C" int __cxa_thread_atexit_impl(void (*)(void *), void *, void *);

extern "C" int __cxa_thread_atexit(void (*destructor)(void *), void *object, void *library) {
  return __cxa_thread_atexit_impl(destructor, object, library);
}
