// What is called around a C++ file's dynamic initializers. The engine does not check their order, so a replay does not.
void __asan_before_dynamic_init(const char *file) {}
void __asan_after_dynamic_init(void) {}
