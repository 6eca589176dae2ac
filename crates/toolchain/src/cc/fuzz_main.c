// The native program of a fuzz target. Like libFuzzer, it runs the target on each file that it is given, and skips options.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);

int main(int argc, char **argv) {
  if (LLVMFuzzerInitialize)
    LLVMFuzzerInitialize(&argc, &argv);
  if (argc < 2)
    fprintf(stderr, "Give files to run this fuzz target on, or explore it with: anabranch run %s\n", argv[0]);
  for (int i = 1; i < argc; i++) {
    if (*argv[i] == '-')
      continue;
    FILE *file = fopen(argv[i], "rb");
    long size = file && !fseek(file, 0, SEEK_END) ? ftell(file) : -1;
    uint8_t *data = size < 0 ? NULL : malloc(size);
    if (!data || fseek(file, 0, SEEK_SET) || fread(data, 1, size, file) != (size_t)size)
      return perror(argv[i]), 1;
    fclose(file);
    LLVMFuzzerTestOneInput(data, size);
    free(data);
  }
  return 0;
}
