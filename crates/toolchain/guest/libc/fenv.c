// musl's mathematical functions ask for the flags by this name.
#undef fetestexcept
int fetestexcept(int flags);
int __fetestexcept(int flags) { return fetestexcept(flags); }
