// Integers from generated text, in every base.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static void parse(const char *text, int base) {
  char *end = (char *)text;
  errno = 0;
  long value = strtol(text, &end, base);
  printf("'%s' %d: %ld %td %d", text, base, value, end - text, errno);
  errno = 0;
  unsigned long bits = strtoul(text, &end, base);
  printf(" %lu %td %d", bits, end - text, errno);
  printf(" %d %ld\n", atoi(text), atol(text));
}

int main(void) {
  static const char *const edges[] = {"9223372036854775807",  "9223372036854775808",   "-9223372036854775808",
                                      "-9223372036854775809", "18446744073709551615",  "18446744073709551616",
                                      "-18446744073709551615", "0x8000000000000000",   "0x",
                                      "0xg",                  "1y2p0ij32e8e7",         "3w5e11264sgsg",
                                      "000000000000000000000000000012", "4294967297"};
  static const int bases[] = {0, 2, 8, 10, 16, 36};
  for (size_t i = 0; i < sizeof edges / sizeof *edges; i++)
    for (size_t j = 0; j < sizeof bases / sizeof *bases; j++)
      parse(edges[i], bases[j]);
  printf("%ld %ld %ld\n", strtol("1", 0, 1), strtol("1", 0, 37), strtol("1", 0, -1));
  for (int round = 0; round < 20000; round++) {
    char text[32] = {0};
    int length = rand() % 28;
    for (int i = 0; i < length; i++)
      text[i] = i < 3 || rand() % 16 == 0 ? " \t\r+-0000xX19afzZ@`{/:\xb0"[rand() % 23] : '0' + rand() % 10;
    parse(text, rand() % 2 ? bases[rand() % 6] : 2 + rand() % 35);
  }
}
