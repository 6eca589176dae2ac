// Without --param, the sizes are those from 0 to 16.
// paths: 17
#include <stdio.h>

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) { return printf("%zu\n", size) < 0; }
