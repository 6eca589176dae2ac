// What libm is told when it asks for the floating-point flags, which it does only to restore them.
int __fetestexcept(int flags) { return 0; }
