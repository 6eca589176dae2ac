// Searches that stop before the end of an unterminated or exactly sized buffer: no bug.
#include <ctype.h>
#include <klee/klee.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
  char *tag = malloc(3), joined[8] = "<";
  klee_make_symbolic(tag, 3, "tag");
  int score = (int)strnlen(tag, 3) + (memchr(tag, ':', 3) != NULL) + (strncmp(tag, "abc", 3) == 0);
  strncat(joined, tag, 3);
  strcat(joined, ">");
  printf("%.3s %s\n", tag, joined);
  score += isalpha((unsigned char)tag[0]) && toupper((unsigned char)tag[0]) == 'Q';
  free(tag);
  return score;
}
