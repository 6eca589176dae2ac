// A string is in a block of its own size. The function is static and unused, and the file has a main.
// flags: --function unquote
// numbers: any
#include <stdio.h>

static int unquote(char *text) {
  char *out = text;
  for (char *in = text; *in; in++) // BUG: out-of-bounds
    *out++ = *in == '\\' ? *++in : *in;
  return out - text;
}

int main(void) { return 1 / puts(""); }
