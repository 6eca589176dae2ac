// Every Linux has this file.
// incomplete: unsupported
#include <stdio.h>

int main(void) { return fgetc(fopen("/proc/cpuinfo", "r")) == EOF; }
