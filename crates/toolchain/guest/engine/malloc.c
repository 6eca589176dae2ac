// musl's own allocations go to the malloc that the engine supplies.
#include <stdlib.h>

void *__libc_malloc(size_t size) { return malloc(size); }
void *__libc_calloc(size_t count, size_t size) { return calloc(count, size); }
void *__libc_realloc(void *address, size_t size) { return realloc(address, size); }
void __libc_free(void *address) { free(address); }
