// Both flags change which function a call reaches.
// flags: --sym-stdin 1
// cc: -Wl,--defsym=share=by_count -Xlinker --wrap -Xlinker getchar
int __real_getchar(void), getchar(void), share(int count);

int __wrap_getchar(void) { return __real_getchar() - 'a'; }
int by_count(int count) { return 60 / count; } // BUG: division-by-zero
int main(void) { return share(getchar()) > 0; }
