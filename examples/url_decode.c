// Decodes the %XX escapes of a URL. The function looks safe, and passes every well-formed test.
//
//     ./x run examples/url_decode.c
#include <anabranch.h>
#include <stdlib.h>
#include <string.h>

static int hex_digit(char c) {
  if (c >= '0' && c <= '9')
    return c - '0';
  if (c >= 'a' && c <= 'f')
    return c - 'a' + 10;
  return 0;
}

// Decoding never makes a text longer, so it can work in place.
static void url_decode(char *text) {
  char *out = text;
  for (const char *in = text; *in; in++) { // BUG: out-of-bounds
    if (*in == '%' && in[1]) {
      *out++ = (char)(hex_digit(in[1]) * 16 + hex_digit(in[2]));
      in += 2;
    } else {
      *out++ = *in;
    }
  }
  *out = '\0';
}

int main(void) {
  char url[6];
  anabranch_string(url, sizeof url, "url");
  char *copy = strdup(url);
  url_decode(copy);
  free(copy);
  return 0;
}
