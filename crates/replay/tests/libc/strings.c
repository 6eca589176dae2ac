// The string functions on generated strings, each of which fills its block exactly.
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *any_string(int longest) {
  int length = rand() % (longest + 1);
  char *text = calloc(length + 1, 1);
  while (length--)
    text[length] = "aab\xe9"[rand() % 4];
  return text;
}

static void place(const void *found, const void *start) { printf("%td ", found ? (char *)found - (char *)start : -1); }

#define COPY(call)                                                                                                     \
  do {                                                                                                                 \
    char to[24];                                                                                                       \
    memset(to, '#', sizeof to);                                                                                        \
    strcpy(to, b);                                                                                                     \
    place(call, to);                                                                                                   \
    fwrite(to, 1, sizeof to, stdout);                                                                                  \
  } while (0)

int main(void) {
  for (int round = 0; round < 5000; round++) {
    char *a = any_string(9), *b = any_string(4);
    int byte = "ab\xe9z"[rand() % 5];
    size_t limit = rand() % 12, size = strlen(a), both = size < strlen(b) ? size : strlen(b);
    printf("%zu %zu %zu %zu ", size, strnlen(a, limit), strspn(a, b), strcspn(a, b));
    // The magnitude of glibc's memcmp depends on the processor.
    int order = memcmp(a, b, both);
    printf("%d %d %d ", strcmp(a, b), strncmp(a, b, limit), (order > 0) - (order < 0));
    place(memchr(a, byte, size), a);
    place(memrchr(a, byte, size), a);
    place(strchr(a, byte), a);
    place(strrchr(a, byte), a);
    place(strchrnul(a, byte), a);
    place(strpbrk(a, b), a);
    place(strstr(a, b), a);
    place(memmem(a, size, b, strlen(b)), a);
    COPY(strcpy(to, a));
    COPY(stpcpy(to, a));
    COPY(strncpy(to, a, limit));
    COPY(stpncpy(to, a, limit));
    COPY(strcat(to, a));
    COPY(strncat(to, a, limit));
    COPY(memccpy(to, a, byte, size));
    putchar('\n');
  }
}
